package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/csv"
	"hash"
	"io"
	"strconv"
	"strings"
)

// A recordRow is what RECORD says of one file.
type recordRow struct{ algorithm, digest, size string }

var recordHashes = map[string]func() hash.Hash{"sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New}

// readRecord leaves a.record nil if there is no RECORD to hold the files to.
func (a *auditor) readRecord() {
	data := a.readSmall("RECORD", maxDirectory)
	if data == nil {
		return
	}
	const longestLine = 64 << 10
	record, number := map[string]recordRow{}, 0
	buffered := bufio.NewReader(nil)
	// No name may hold a line break, so each line is parsed alone. That keeps an open quote from swallowing the file.
	for line := range bytes.Lines(data) {
		number++
		if len(line) > longestLine || number > 2*maxMembers {
			a.errorf("RECORD cannot be read: it has too many lines, or line %d is too long", number)
			return
		}
		buffered.Reset(bytes.NewReader(line))
		reader := csv.NewReader(buffered)
		reader.LazyQuotes = true
		row, err := reader.Read()
		if err == io.EOF {
			continue
		} else if !isRow(row) {
			a.errorf("RECORD cannot be read: line %d is not a path, a hash and a size", number)
			return
		}
		name := row[0]
		if _, repeated := record[name]; repeated {
			a.errorf("RECORD lists %s more than once", name)
		} else if a.byName[name] == nil {
			a.errorf("RECORD lists %s, which is not in the wheel", name)
		} else {
			algorithm, digest, _ := strings.Cut(row[1], "=")
			record[name] = recordRow{algorithm, digest, row[2]}
		}
	}
	a.record = record
}

// isRow is as strict as uv, which ends a line at any CR and reads the size of every row, even that of RECORD itself.
func isRow(fields []string) bool {
	if len(fields) != 3 || strings.Contains(fields[0]+fields[1], "\r") {
		return false
	}
	_, err := strconv.ParseUint(cmp.Or(fields[2], "0"), 10, 64)
	return err == nil
}

// checkRecord compares hashes, which neither PyPI nor the installers do.
func (a *auditor) checkRecord() {
	if a.record == nil {
		return
	}
	for _, m := range a.members {
		row, listed := a.record[m.name]
		switch {
		case m.isFolder(), m.name == a.distInfo+"/RECORD.jws", m.name == a.distInfo+"/RECORD.p7s":
		case !listed:
			a.errorf("%s is not listed in RECORD", m.name)
		case m.name == a.distInfo+"/RECORD":
		case row.algorithm == "":
			a.errorf("RECORD has no hash for %s", m.name)
		case strings.HasPrefix(row.algorithm, "blake2"), strings.HasPrefix(row.algorithm, "sha3_"):
			a.warnf("RECORD hashes %s with %s, which was not checked", m.name, row.algorithm)
		case recordHashes[row.algorithm] == nil:
			a.errorf("RECORD hashes %s with %q; it must be sha256 or stronger", m.name, row.algorithm)
		case m.intact && row.digest != base64.RawURLEncoding.EncodeToString(m.digest):
			a.errorf("%s does not match its hash in RECORD", m.name)
		case row.size != "" && row.size != strconv.FormatUint(m.size, 10):
			a.errorf("%s has %d bytes, but RECORD says %s", m.name, m.size, row.size)
		}
	}
}
