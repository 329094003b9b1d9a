def test_lists_are_paged(team):
    team.upload({f"b{number}": 1 for number in range(5)}, "c1")
    names, url = [], team.base + "series/?limit=2"
    while url:
        page = team.client.get(url).json()
        names, url = [*names, [series["name"] for series in page["results"]]], page["next"]
    assert names == [["b0", "b1"], ["b2", "b3"], ["b4"]]
