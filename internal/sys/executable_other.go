//go:build !linux

package sys

// startedAs is needed only on Linux, where os.Executable depends on /proc.
func startedAs() string { return "" }
