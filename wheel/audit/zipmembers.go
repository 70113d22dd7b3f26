package audit

import (
	"archive/tar"
	"cmp"
	"io"
	"slices"
)

// The compression methods that PyPI takes.
const (
	stored   = 0
	deflated = 8
)

// newestVersion is 6.3, the last of the format that pip and uv read.
const newestVersion = 63

// PyPI takes an archive for a bomb when it unpacks to more than both of these.
const (
	bombSize  = 64 << 20
	bombRatio = 50
)

// maxUnpacked bounds the time that an audit takes.
const maxUnpacked = 8 << 30

// readArchive checks the ZIP structure. It reports false if there are no members to go on with.
func (a *auditor) readArchive() bool {
	members, dataEnd, err := a.readDirectory()
	if err != nil {
		a.errorf("ZIP: %v", err)
		return false
	}
	if _, err := tar.NewReader(io.NewSectionReader(a.file, 0, 1<<20)).Next(); err == nil {
		a.errorf("ZIP: the file is also a tar archive, which PyPI refuses")
	}
	slices.SortStableFunc(members, func(x, y *member) int { return cmp.Compare(x.offset, y.offset) })
	a.checkLocalHeaders(members, dataEnd)

	a.byName = make(map[string]*member, len(members))
	for _, m := range members {
		if a.byName[m.name] != nil {
			a.errorf("ZIP: %s is in the archive more than once", m.name)
			continue
		}
		a.byName[m.name], a.members = m, append(a.members, m)
		if !m.isFolder() {
			a.Files = append(a.Files, File{m.name, m.size, m.packed})
		}
	}
	a.limitUnpacking()
	return true
}

// checkLocalHeaders makes sure that the members fill the file exactly, as a reader that starts at byte 0 needs.
func (a *auditor) checkLocalHeaders(members []*member, dataEnd uint64) {
	var next uint64
	known := true // whether next is where a record should start
	checkGap := func(offset uint64, what string) {
		if known && offset > next {
			a.errorf("ZIP: the %d bytes before %s belong to no listed member, which PyPI and uv refuse",
				offset-next, what)
		}
	}
	for _, m := range members {
		if m.offset < next {
			a.errorf("ZIP: %s overlaps the member before it", m.name)
			continue
		}
		checkGap(m.offset, m.name)
		local := a.readLocalHeader(m)
		known = local != nil && uint64(m.dataAt) <= dataEnd && m.packed <= dataEnd-uint64(m.dataAt)
		if !known {
			a.errorf("ZIP: %s is not where the central directory says", m.name)
			next = max(m.offset, uint64(m.dataAt))
			continue
		}
		next = uint64(m.dataAt) + m.packed
		if (local.flags|m.flags)&flagDescriptor != 0 {
			a.errorf("ZIP: %s has a data descriptor, which PyPI refuses; its size and CRC belong in its local header",
				m.name)
			local.crc, local.packed, local.size, known = m.crc, m.packed, m.size, false
		}
		sameData := local.crc == m.crc && local.packed == m.packed && local.size == m.size
		if local.name != m.name || local.method != m.method || !sameData {
			a.errorf("ZIP: the local header of %s disagrees with the central directory on its name, method, "+
				"CRC or size", m.name)
		}
		m.readable = a.checkReadable(m, local.flags|m.flags)
		m.flags &= local.flags
	}
	checkGap(dataEnd, "the central directory")
}

// checkReadable reports whether installers can unpack a member. flags are those of both its headers.
func (a *auditor) checkReadable(m *member, flags uint16) bool {
	switch {
	case flags&(flagEncrypted|flagStrong) != 0:
		a.errorf("ZIP: %s is encrypted", m.name)
	case flags&flagPatch != 0:
		a.errorf("ZIP: %s is a patch to another file, which pip and uv refuse", m.name)
	case m.method != stored && m.method != deflated:
		a.errorf("ZIP: %s uses compression method %d; PyPI takes only stored and deflate", m.name, m.method)
	case m.version > newestVersion:
		a.errorf("ZIP: %s needs version %d.%d of the format, which pip and uv refuse",
			m.name, m.version/10, m.version%10)
	case m.method == stored && m.packed != m.size:
		a.errorf("ZIP: %s is stored, but its two sizes differ", m.name)
	case m.isFolder() && m.size > 0:
		a.errorf("ZIP: %s is a folder, but holds data, which uv refuses", m.name)
	default:
		return true
	}
	return false
}

func (a *auditor) readLocalHeader(m *member) *zipHeader {
	fixed := a.readAt(m.offset, localSize)
	if !hasSignature(fixed, localSignature) {
		return nil
	}
	nameSize := int(le.Uint16(fixed[26:]))
	rest := a.readAt(m.offset+localSize, nameSize+int(le.Uint16(fixed[28:])))
	if rest == nil {
		return nil
	}
	local := parseHeader(fixed[4:], rest[:nameSize])
	a.readExtra(&local, rest[nameSize:], nil)
	m.dataAt = int64(m.offset) + localSize + int64(len(rest))
	return &local
}

// limitUnpacking refuses a bomb, and gives up reading its largest members so that the rest can still be checked.
func (a *auditor) limitUnpacking() {
	allowed := uint64(max(bombSize, bombRatio*a.Size))
	left, complete := min(allowed, maxUnpacked), true
	bySize := func(x, y *member) int { return cmp.Compare(x.size, y.size) }
	for _, m := range slices.SortedStableFunc(slices.Values(a.members), bySize) {
		if m.size > left {
			m.readable, complete = false, false
		} else {
			left -= m.size
		}
	}
	if !complete && allowed <= maxUnpacked {
		a.errorf("ZIP: it unpacks to more than %d times its size, which PyPI refuses; "+
			"its largest members were not read", bombRatio)
	} else if !complete {
		a.errorf("ZIP: it unpacks to more than the limit of %d GiB; its largest members were not read", maxUnpacked>>30)
	}
}
