// Command interrupt starts a program on its own console, presses Ctrl-C at the program's first output,
// and exits with the program's status.
package main

import (
	"log"
	"os"
	"os/exec"
	"os/signal"

	"golang.org/x/sys/windows"
)

func main() {
	// A CI runner may have turned Ctrl-C off for all that it starts.
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetConsoleCtrlHandler").Call(0, 0)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	out, err := cmd.StdoutPipe()
	check(err)
	check(cmd.Start())
	_, err = out.Read(make([]byte, 100))
	check(err)
	check(windows.GenerateConsoleCtrlEvent(windows.CTRL_C_EVENT, 0))
	_ = cmd.Wait()
	os.Exit(cmd.ProcessState.ExitCode())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
