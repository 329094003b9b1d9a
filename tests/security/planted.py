"""Words that are planted in a project, so that a test can see who gets to read them."""

CONTENT = "planted-content"
SETTING = "planted-setting"
MARKUP = "<planted-tag>"
CREDENTIAL = "planted-credential"
ADDRESS = "planted.address@example.org"
