"""The one part of the sample's software that really runs."""


def distinct(words: list[str]) -> list[str]:
    seen, kept = set(), []
    for word in words:
        if word not in seen:
            seen.add(word)
            kept.append(word)
    return kept
