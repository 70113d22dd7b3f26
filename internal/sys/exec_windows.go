package sys

import (
	"encoding/binary"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Exec runs a program in this process's stead. The program's arguments are lead, which starts with its
// own name, and then this process's arguments. Exec returns only if the program could not start.
//
// Windows cannot replace a process, so this one waits, out of the program's way, and exits with its status.
func Exec(program string, lead, env []string) error {
	// Ctrl-C and the closing of the console reach the program too, which decides what follows.
	// signal.Ignore would let Windows end this process, and with it the program.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)

	// The startup record carries descriptors above 2, such as Node's IPC channel. os/exec would drop them.
	var startup windows.StartupInfo
	if err := windows.GetStartupInfo(&startup); err != nil {
		return err
	}
	handedOn := inheritedHandles(&startup)
	child, err := startSuspended(program, commandLine(lead), env, &startup)
	if err != nil {
		return err
	}
	endWithThisProcess(child.Process)
	if _, err := windows.ResumeThread(child.Thread); err != nil {
		_ = windows.TerminateProcess(child.Process, 1)
		return err
	}

	// Whoever reads a pipe that the program closes must see its end, and a folder that the
	// program leaves must be free to delete.
	for _, handle := range handedOn {
		_ = windows.CloseHandle(handle)
	}
	if system, err := windows.GetSystemDirectory(); err == nil {
		_ = os.Chdir(system)
	}

	status := uint32(1)
	if _, err := windows.WaitForSingleObject(child.Process, windows.INFINITE); err == nil {
		_ = windows.GetExitCodeProcess(child.Process, &status)
	}
	os.Exit(int(status))
	return nil
}

// commandLine puts lead in the place of this program's name. The rest is not parsed and quoted
// again, because programs differ in how they split it.
func commandLine(lead []string) string {
	own := syscall.UTF16ToString(untilNUL(windows.GetCommandLine()))
	quoted := false
	end := strings.IndexFunc(own, func(r rune) bool {
		quoted = quoted != (r == '"') // A backslash escapes nothing in a program's name.
		return !quoted && (r == ' ' || r == '\t')
	})
	if end < 0 {
		end = len(own)
	}
	return windows.ComposeCommandLine(lead) + own[end:]
}

func untilNUL(text *uint16) []uint16 {
	length := 0
	for *(*uint16)(unsafe.Add(unsafe.Pointer(text), 2*length)) != 0 {
		length++
	}
	return unsafe.Slice(text, length)
}

func startSuspended(
	program, line string, env []string, startup *windows.StartupInfo,
) (*windows.ProcessInformation, error) {
	name, err := syscall.UTF16PtrFromString(program)
	if err != nil {
		return nil, err
	}
	arguments, err := syscall.UTF16PtrFromString(line)
	if err != nil {
		return nil, err
	}
	var block []uint16
	for _, pair := range env {
		text, err := syscall.UTF16FromString(pair)
		if err != nil {
			return nil, err
		}
		block = append(block, text...)
	}
	block = append(block, 0, 0)

	flags := uint32(windows.CREATE_SUSPENDED | windows.CREATE_UNICODE_ENVIRONMENT)
	// A process that has no console to hand on would see Windows open a window for the program.
	if _, err := windows.GetConsoleCP(); err != nil {
		flags |= windows.DETACHED_PROCESS
		// A detached program gets only the streams that are named, and this process's parent may have named none.
		startup.Flags |= windows.STARTF_USESTDHANDLES
		startup.StdInput, startup.StdOutput, startup.StdErr = windows.Stdin, windows.Stdout, windows.Stderr
	}
	var child windows.ProcessInformation
	return &child, windows.CreateProcess(name, arguments, nil, nil, true, flags, &block[0], nil, startup, &child)
}

// endWithThisProcess puts a process in a job that ends it when this process is killed. Its children stay
// outside the job, so that those which Node detaches live on; Node ends the others through a job of its own.
// A sandbox may forbid jobs, which is no reason not to run.
func endWithThisProcess(process windows.Handle) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
		windows.JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK
	// This is not windows.SetInformationJobObject, whose uintptr would let the stack move under the pointer.
	set := windows.NewLazySystemDLL("kernel32.dll").NewProc("SetInformationJobObject")
	done, _, _ := set.Call(uintptr(job), windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), unsafe.Sizeof(limits))
	if done != 0 {
		_ = windows.AssignProcessToJobObject(job, process)
	}
}

// inheritedHandles lists the standard streams and the descriptors that a child will inherit.
func inheritedHandles(startup *windows.StartupInfo) (handles []windows.Handle) {
	for _, stream := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		handle := windows.Handle(stream.Fd()) // Fd also takes the stream from Go's poller.
		_ = windows.SetHandleInformation(handle, windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT)
		handles = append(handles, handle)
	}
	handles = append(handles, descriptors(startup)...)
	slices.Sort(handles)
	// A parent may list handles that it did not let us inherit. Their numbers may now be our own files'.
	flagsOf := windows.NewLazySystemDLL("kernel32.dll").NewProc("GetHandleInformation")
	return slices.DeleteFunc(slices.Compact(handles), func(handle windows.Handle) bool {
		var flags uint32
		_, _, _ = flagsOf.Call(uintptr(handle), uintptr(unsafe.Pointer(&flags)))
		return flags&windows.HANDLE_FLAG_INHERIT == 0
	})
}

// descriptors reads the C runtime's table in a startup record: a count, a byte of flags for each
// descriptor, and then their handles.
func descriptors(startup *windows.StartupInfo) (handles []windows.Handle) {
	const handleSize = 8
	// windows.StartupInfo leaves cbReserved2 and lpReserved2 unnamed.
	size := *(*uint16)(unsafe.Add(unsafe.Pointer(&startup.ShowWindow), 2))
	start := *(**byte)(unsafe.Add(unsafe.Pointer(&startup.StdInput), -handleSize))
	if start == nil || size < 4 {
		return nil
	}
	table := unsafe.Slice(start, size)
	count := int(binary.LittleEndian.Uint32(table))
	if 4+count+count*handleSize > len(table) {
		return nil // Some programs keep other things there.
	}
	for i := range count {
		handles = append(handles, windows.Handle(binary.LittleEndian.Uint64(table[4+count+i*handleSize:])))
	}
	return handles
}
