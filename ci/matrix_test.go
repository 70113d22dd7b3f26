package ci

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodewheel/exe/target"
)

func TestPythons(t *testing.T) {
	for ranges, want := range map[string]string{
		"":                      "3.9 3.x 3.13",
		">=3.7;>=3.10.2,<4":     "3.10 3.x 3.13",
		">3.10,<3.13":           "3.10 3.12 3.12",
		"<=3.12":                "3.9 3.11 3.11",
		"~=3.11":                "3.11 3.x 3.13",
		"~=3.11.2":              "3.11 3.11 3.11",
		"==3.12.*":              "3.12 3.12 3.12",
		">=3.14":                "3.14 3.x 3.14",
		">=3, !=3.9.*,!=3.10.1": "3.10 3.x 3.13",
		">=3.10.12,<3.30":       "3.10 3.14 3.13",
		">=3.16,<3.30":          "3.16 3.16 3.16",
		"mac:>=3.10.12":         "3.11 3.x 3.13",
		"mac:>=3.10.11":         "3.10 3.x 3.13",
		"mac:>3.10.11":          "3.11 3.x 3.13",
		"mac:!=3.9.13":          "3.10 3.x 3.13",
		"mac:~=3.12.11":         "  ",
		">=3.12;<3.11":          "  ",
	} {
		platform := target.LinuxX64
		if rest, onMac := strings.CutPrefix(ranges, "mac:"); onMac {
			platform, ranges = target.MacOSARM64, rest
		}
		found, err := PythonsFor(platform, strings.Split(ranges, ";"))
		if got := found.Oldest + " " + found.Newest + " " + found.Contained; got != want || (err != nil) != (want == "  ") {
			t.Errorf("%s on %s: got %q, %v; want %q", ranges, platform, got, err, want)
		}
	}
}

func TestSmokeMatrix(t *testing.T) {
	var wheels []Runtime
	for i, tag := range []string{"manylinux_2_28_x86_64", "manylinux_2_31_aarch64", "macosx_14_0_x86_64", "macosx_26_0_arm64"} {
		wheels = append(wheels, Runtime{target.Supported()[i], tag})
	}
	for _, p := range []target.Platform{target.LinuxARM64Musl, target.WindowsARM64} {
		wheels = append(wheels, Runtime{p, p.WheelTag})
	}
	matrix, err := SmokeMatrix(wheels, []string{">=3.10"})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, run := range matrix.Include {
		_, image, _ := strings.Cut(run["container"]+run["image"], "/pypa/")
		got = append(got, strings.TrimSpace(strings.Join([]string{run["platform"], run["runner"], run["python"], run["interpreter"], image}, " ")))
	}
	if diff := cmp.Diff([]string{
		"linux-x64 ubuntu-24.04 3.10 python",
		"linux-x64 ubuntu-24.04 3.x python",
		"linux-x64 ubuntu-24.04 3.13 python3.13 manylinux_2_28_x86_64",
		"linux-arm64 ubuntu-24.04-arm 3.10 python",
		"linux-arm64 ubuntu-24.04-arm 3.x python",
		"linux-arm64 ubuntu-24.04-arm 3.13 python3.13 manylinux_2_34_aarch64",
		"macos-x64 macos-15-intel 3.10 python",
		"macos-x64 macos-15-intel 3.x python",
		"macos-arm64 macos-26 3.10 python",
		"macos-arm64 macos-26 3.x python",
		"linux-arm64-musl ubuntu-24.04-arm 3.13 python musllinux_1_2_aarch64",
		"win-arm64 windows-11-arm 3.11 python",
		"win-arm64 windows-11-arm 3.x python",
	}, got); diff != "" {
		t.Error(diff)
	}
}
