// Echo copies its own payload to standard output.
package main

import (
	"io"
	"os"

	"nodewheel/exe/stub/attached"
)

func main() {
	payload, size := attached.Payload()
	if _, err := io.Copy(os.Stdout, io.NewSectionReader(payload, 0, size)); err != nil {
		os.Stderr.WriteString(err.Error())
		os.Exit(3)
	}
}
