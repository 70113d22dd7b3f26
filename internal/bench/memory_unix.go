//go:build unix

package bench

import (
	"os"
	"runtime"
	"syscall"
)

// peakMemory is the most bytes that the process, or any that it waited for, held.
func peakMemory(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "linux" { // It counts KiB, where macOS counts bytes.
		return peak * 1024
	}
	return peak
}
