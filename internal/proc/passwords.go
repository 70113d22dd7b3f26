package proc

import "regexp"

// A token may also stand in the user's place. A short name such as "git" is no token.
var login = regexp.MustCompile(`://(?:[^\s/:@]*:[^\s/@]+|[\w-]{20,})@`)

// HidePasswords blanks the login of each URL in a text. Errors and logs end up in CI's public output.
func HidePasswords(text string) string { return login.ReplaceAllString(text, "://***@") }
