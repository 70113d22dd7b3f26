// Command git stands in for Git under Wine, which cannot wait for a Linux program. It has the test run
// this machine's git; see wine.Git.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"os"
)

func main() {
	dir, _ := os.Getwd()
	request, _ := json.Marshal(map[string]any{"Dir": dir, "Args": os.Args[1:], "Env": os.Environ()})
	response, err := http.Post(os.Getenv("TEST_GIT_ADDRESS"), "application/json", bytes.NewReader(request))
	if err != nil {
		log.Fatal(err)
	}
	var result struct {
		Stdout, Stderr []byte
		Status         int
	}
	if err := errors.Join(json.NewDecoder(response.Body).Decode(&result), response.Body.Close()); err != nil {
		log.Fatal(err)
	}
	_, _ = os.Stdout.Write(result.Stdout)
	_, _ = os.Stderr.Write(result.Stderr)
	os.Exit(result.Status)
}
