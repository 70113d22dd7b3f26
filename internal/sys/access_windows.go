package sys

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

// accountPrefix starts the SID of every person's account. Those of the system and its services start otherwise.
const accountPrefix = "S-1-5-21-"

// crowds are the groups that other users are in without anyone's choice. A right that is given to
// a named account, or to any other group, was given on purpose.
var crowds = []windows.WELL_KNOWN_SID_TYPE{
	windows.WinWorldSid, windows.WinAuthenticatedUserSid, windows.WinBuiltinUsersSid, windows.WinBuiltinGuestsSid,
	windows.WinInteractiveSid, windows.WinAnonymousSid, windows.WinAccountDomainUsersSid,
}

// Rights to a folder.
const (
	deleteChild = 0x40
	mayReplace  = windows.GENERIC_ALL | windows.WRITE_DAC | windows.WRITE_OWNER | deleteChild
	mayAdd      = windows.GENERIC_WRITE | windows.FILE_WRITE_DATA | windows.FILE_APPEND_DATA
)

var thisUser = sync.OnceValue(func() string {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return ""
	}
	return user.User.Sid.String()
})

// LstatAccess is Lstat for a caller that asks who may change the file. It gives the owner and the
// access list in Unix's terms. Where they cannot be read, as on FAT, the file counts as private.
func LstatAccess(path string) (FileState, error) {
	state, err := Lstat(path)
	if err != nil {
		return state, err
	}
	const wanted = windows.OWNER_SECURITY_INFORMATION | windows.DACL_SECURITY_INFORMATION
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, wanted)
	if err != nil || descriptor == nil {
		return state, nil //nolint:nilerr // See above.
	}
	owner, _, _ := descriptor.Owner()
	if owner != nil && isAnotherAccount(owner.String()) {
		state.Owner = 1 // Any number will do that is neither this user's nor root's.
	}
	harmful := windows.ACCESS_MASK(mayReplace | mayAdd | windows.DELETE)
	if path == filepath.Dir(path) {
		harmful = mayReplace // Windows lets every user add folders to a drive's root, and nobody can move it.
	}
	list, _, _ := descriptor.DACL()
	if list != nil && rightsOfCrowds(list)&harmful != 0 {
		state.Mode |= 0o002
	}
	return state, nil
}

func isAnotherAccount(sid string) bool {
	return strings.HasPrefix(sid, accountPrefix) && sid != thisUser()
}

func rightsOfCrowds(list *windows.ACL) (rights windows.ACCESS_MASK) {
	for i := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if windows.GetAce(list, i, &entry) != nil {
			continue
		}
		allows := entry.Header.AceType == windows.ACCESS_ALLOWED_ACE_TYPE
		isForChildren := entry.Header.AceFlags&windows.INHERIT_ONLY_ACE != 0
		who := (*windows.SID)(unsafe.Pointer(&entry.SidStart))
		if allows && !isForChildren && slices.ContainsFunc(crowds, who.IsWellKnown) {
			rights |= entry.Mask
		}
	}
	return rights
}

// ShutOutOthers keeps other users out of a new folder, which has inherited its parent's access list.
func ShutOutOthers(dir string) error {
	descriptor, err := windows.SecurityDescriptorFromString(
		"D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;" + thisUser() + ")")
	if err != nil {
		return err
	}
	list, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	const withoutInherited = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	return windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, withoutInherited, nil, nil, list, nil)
}
