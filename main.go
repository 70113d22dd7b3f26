// Nodewheel turns a Node.js app into single-file executables, wraps each in a Python wheel, and
// releases the set from a git tag. Run `nodewheel --help` for its commands.
package main

import (
	"os"

	"nodewheel/release/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
