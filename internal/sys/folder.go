package sys

import (
	"errors"
	"io/fs"
	"time"
)

// A FileState is what Lstat tells of a file, in terms that every system can fill in.
type FileState struct {
	Mode     fs.FileMode // the type, the permissions and the sticky bit
	Size     int64
	Modified time.Time
	Changed  time.Time // also moved by a change of mode, and by a program that sets Modified back
	Owner    int       // comparable with os.Geteuid
	Group    int
	Device   uint64
}

// ErrLocked says that another process holds a lock.
var ErrLocked = errors.New("it is locked by another process")
