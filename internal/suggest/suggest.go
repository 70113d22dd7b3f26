// Package suggest finds the word that a user probably meant.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word closest to word, and whether it is close enough to be a typo.
func Nearest(word string, known []string) (nearest string, near bool) {
	word = strings.ToLower(word)
	least := -1
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate))
		if len(word) >= 3 && (strings.HasPrefix(candidate, word) || strings.HasSuffix(candidate, word)) {
			distance = min(distance, 2)
		}
		if distance == 2 && sorted(word) == sorted(candidate) {
			distance = 1 // Two letters were swapped, which is one slip.
		}
		if least < 0 || distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest, least >= 0 && least <= max(2, len(word)/4)
}

func sorted(word string) string { return string(slices.Sorted(slices.Values([]rune(word)))) }

// Hint returns ` (did you mean "x"?)` for an error message, or "" when nothing is close.
func Hint(word string, known []string) string {
	if nearest, near := Nearest(word, known); near {
		return fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	return ""
}
