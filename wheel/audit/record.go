package audit

import (
	"bytes"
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
	for line := range bytes.Lines(data) {
		if len(line) > longestLine {
			a.errorf("RECORD cannot be read: a line is over %d bytes", longestLine)
			return
		}
	}
	record := map[string]recordRow{}
	reader := csv.NewReader(bytes.NewReader(data))
	reader.FieldsPerRecord, reader.LazyQuotes, reader.ReuseRecord = 3, true, true
	for {
		row, err := reader.Read()
		if err == io.EOF {
			a.record = record
			return
		} else if err != nil {
			a.errorf("RECORD cannot be read: %v", err)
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
