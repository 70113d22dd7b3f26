// Echo copies its own payload to standard output.
package main

import (
	"fmt"
	"io"
	"os"

	"nodewheel/exe/stub/attached"
)

func main() {
	payload, size := attached.Payload()
	if _, err := io.Copy(os.Stdout, io.NewSectionReader(payload, 0, size)); err != nil {
		fmt.Fprint(os.Stderr, err)
		os.Exit(3)
	}
}
