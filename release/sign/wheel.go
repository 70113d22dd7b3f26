package sign

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"nodewheel/exe/native"
	"nodewheel/exe/target"
	"nodewheel/wheel/audit"
	"nodewheel/wheel/sbom"
)

// A Wheel is an audited wheel whose programs are to be signed.
type Wheel struct {
	*audit.Report
	Platform target.Platform
}

// Select keeps the wheels that hold an executable for a platform that has a signing command.
func Select(reports []*audit.Report, command func(target.Platform) string) (wheels []Wheel) {
	for _, report := range reports {
		if report.Runtime() == nil {
			continue
		}
		platform, err := target.ParsePlatform(report.Runtime().Platform) // A pure wheel has none, and no program.
		if err == nil && command(platform) != "" {
			wheels = append(wheels, Wheel{Report: report, Platform: platform})
		}
	}
	return wheels
}

func (w Wheel) name() string { return filepath.Base(w.Path) }

// Unsigned names the wheel's programs that no certificate has signed.
func (w Wheel) Unsigned() (members []string, err error) {
	err = w.eachUnsigned(func(member string, _ []byte, _ program) error {
		members = append(members, member)
		return nil
	})
	return members, err
}

// eachUnsigned visits the executable, the programs for further commands, and the binaries of sidecars or of a thin app.
// One that its own publisher has signed is left alone.
func (w Wheel) eachUnsigned(visit func(member string, data []byte, unsigned program) error) error {
	archive, err := zip.OpenReader(w.Path)
	if err != nil {
		return err
	}
	defer archive.Close()
	for _, member := range archive.File {
		if member.Mode()&0o111 == 0 { // nodewheel marks every binary as executable.
			continue
		}
		data, err := readMember(member)
		if err != nil {
			return fmt.Errorf("%s: %s: %w", w.name(), member.Name, err)
		}
		if !runsOn(data, w.Platform) {
			continue
		}
		found, err := readProgram(data, w.Platform)
		if err == nil && !found.isSigned() {
			err = visit(member.Name, data, found)
		}
		if err != nil {
			return fmt.Errorf("%s: %s: %w", w.name(), member.Name, err)
		}
	}
	return nil
}

func readMember(member *zip.File) ([]byte, error) {
	content, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	data := make([]byte, member.UncompressedSize64) // The audit has found that size true.
	_, err = io.ReadFull(content, data)
	return data, err
}

func runsOn(data []byte, platform target.Platform) bool {
	binary, _ := native.Read(bytes.NewReader(data), int64(len(data))) // A damaged file runs nowhere.
	return binary != nil && binary.RunsOn(platform)
}

// readBill returns the name and the text of the wheel's SBOM.
func (w Wheel) readBill() (string, []byte, error) {
	archive, err := zip.OpenReader(w.Path)
	if err != nil {
		return "", nil, err
	}
	defer archive.Close()
	name := w.Filename.DistInfo() + "/" + sbom.File
	text, err := fs.ReadFile(archive, name)
	return name, text, err
}
