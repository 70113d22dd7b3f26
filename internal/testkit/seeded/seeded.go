// Package seeded makes property tests repeatable, once imported. -rapid.seed still overrides it.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // Declares the flags.
)

func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}
