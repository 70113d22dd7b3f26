package platform

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"nodewheel/exe/target"
)

// This file holds the manylinux policies, each named by its glibc's minor version: 28 is manylinux_2_28.
// A test holds the tables to auditwheel's.

// never stands for a need that no policy allows.
const never = math.MaxInt16

// policies are the tags that get derived.
var policies = []int{5, 12, 17, 24, 26, 27, 28, 31, 34, 35, 36, 37, 38, 39, 40, 41}

// versionRows gives, for each family of symbol versions, the first policy to allow each one on x64 and on arm64.
var versionRows = []struct {
	family, versions string
	x64, arm64       int
}{
	{"GLIBC", "2.2.5 2.2.6 2.3 2.3.2 2.3.3 2.3.4", 5, never},
	{"GLIBC", "2.0", never, 17},
	{"GLIBC", "2.18", 24, 17},
	{"GLIBC", "ABI_DT_RELR", 36, 36},

	{"GLIBCXX", "3.4 3.4.1 3.4.2 3.4.3 3.4.4 3.4.5 3.4.6 3.4.7 3.4.8", 5, 17},
	{"GLIBCXX", "3.4.9 3.4.10 3.4.11 3.4.12 3.4.13", 12, 17},
	{"GLIBCXX", "3.4.14 3.4.15 3.4.16 3.4.17 3.4.18 3.4.19", 17, 17},
	{"GLIBCXX", "3.4.20 3.4.21 3.4.22", 24, 24},
	{"GLIBCXX", "3.4.23 3.4.24", 27, 26},
	{"GLIBCXX", "3.4.25 3.4.26 3.4.27 3.4.28", 31, 31},
	{"GLIBCXX", "3.4.29", 34, 34},
	{"GLIBCXX", "3.4.30", 35, 35},
	{"GLIBCXX", "3.4.31 3.4.32 3.4.33", 39, 39},

	{"CXXABI", "1.3 1.3.1", 5, 17},
	{"CXXABI", "1.3.2 1.3.3", 12, 17},
	{"CXXABI", "1.3.4 1.3.5 1.3.6 1.3.7 TM_1", 17, 17},
	{"CXXABI", "1.3.8 1.3.9 1.3.10", 24, 24},
	{"CXXABI", "FLOAT128", 24, never},
	{"CXXABI", "1.3.11", 27, 26},
	{"CXXABI", "1.3.12", 31, 31},
	{"CXXABI", "1.3.13", 34, 34},
	{"CXXABI", "1.3.14 1.3.15", 39, 39},

	{"GCC", "3.0 3.3 3.3.1 3.4 3.4.2 3.4.4 4.0.0 4.2.0", 5, 17},
	{"GCC", "4.3.0", 12, 17},
	{"GCC", "4.5.0", never, 17},
	{"GCC", "4.7.0", 17, 17},
	{"GCC", "4.8.0", 17, never},
	{"GCC", "7.0.0", 27, 26},
	{"GCC", "11.0", never, 34},
	{"GCC", "12.0.0", 35, never},
	{"GCC", "13.0.0 14.0.0", 39, 39},
	{"GCC", "14.0", never, 39},

	{"ZLIB", "1.2.0 1.2.0.2 1.2.0.8 1.2.2 1.2.2.3 1.2.2.4", 12, 17},
	{"ZLIB", "1.2.3.3 1.2.3.4 1.2.3.5 1.2.5.1 1.2.5.2", 17, 17},
	{"ZLIB", "1.2.7.1 1.2.9", 27, 27},
	{"ZLIB", "1.2.12", 37, 37},

	{"LIBATOMIC", "1.0", 24, 17},
	{"LIBATOMIC", "1.1 1.2", 24, 24},
}

// versionSince gives the oldest glibc whose systems all have a symbol version, or 0 if policies do not govern it.
// On CPUs that nodewheel does not build for, only glibc's own versions are judged.
func versionSince(cpu, name string) int {
	family, number, _ := strings.Cut(name, "_")
	unlisted := 0
	for _, row := range versionRows {
		if row.family == family && (cpu == target.X64 || cpu == target.ARM64) {
			unlisted = never // The policies govern this family, so they allow no version that they do not list.
			if slices.Contains(strings.Fields(row.versions), number) {
				return map[string]int{target.X64: row.x64, target.ARM64: row.arm64}[cpu]
			}
		}
	}
	if number, ok := strings.CutPrefix(name, "GLIBC_2."); ok {
		minor, _, _ := strings.Cut(number, ".")
		if n, err := strconv.ParseUint(minor, 10, 8); err == nil {
			return int(n)
		}
	}
	return unlisted
}

// roundUpGlibc gives the first policy at or above a glibc. One newer than all policies names itself.
func roundUpGlibc(minor int) int {
	if i, _ := slices.BinarySearch(policies, minor); i < len(policies) {
		return policies[i]
	}
	return minor
}

// systemLibraries gives the first policy that lets a wheel expect each library on the user's machine.
var systemLibraries = func() map[string]int {
	table := map[string]int{"libexpat.so.1": 12, "libmvec.so.1": 24}
	for _, name := range strings.Fields(`libc.so.6 libm.so.6 libdl.so.2 librt.so.1 libpthread.so.0 libutil.so.1
		libnsl.so.1 libresolv.so.2 libanl.so.1 libgcc_s.so.1 libstdc++.so.6 libatomic.so.1 libz.so.1 libX11.so.6
		libXext.so.6 libXrender.so.1 libICE.so.6 libSM.so.6 libGL.so.1 libglib-2.0.so.0 libgobject-2.0.so.0
		libgthread-2.0.so.0`) {
		table[name] = 5
	}
	return table
}()

type barredImport struct {
	libraries []string
	since     int
}

// barredImports are symbols that only some systems' copies of a library export, and the first policy where all do.
var barredImports = func() map[string]barredImport {
	table := map[string]barredImport{}
	bar := func(libraries string, since int, symbols string) {
		for _, symbol := range strings.Fields(symbols) {
			table[symbol] = barredImport{strings.Fields(libraries), since}
		}
	}
	bar("libc.so.6", 24, "__cxa_thread_atexit_impl")
	bar("libc.so.6 libm.so.6", 24, "__issignaling __issignalingf __issignalingl")
	bar("libc.so.6 libpthread.so.0", 24, "pthread_getattr_default_np pthread_setattr_default_np")
	bar("libz.so.1", 34, "uncompress2")
	bar("libz.so.1", 36, `bi_windup crc_fold_512to32 crc_fold_copy crc_fold_init deflate_medium fill_window
		flush_pending longest_match slide_hash_sse static_ltree x86_check_features x86_cpu_has_pclmul x86_cpu_has_sse2
		x86_cpu_has_sse42`)
	bar("libz.so.1", 37, "crc32_combine_gen crc32_combine_gen64 crc32_combine_op")
	bar("libz.so.1", never, `_dist_code _length_code _tr_align _tr_flush_block _tr_init _tr_stored_block _tr_tally
		adler32_default crc32_acle crc32_le_vgfm_16 crc32_neon crc32_vpmsum crc32_z_default deflate_copyright gzflags
		inflate_copyright inflate_fast inflate_table sse2_slide_hash z_errmsg z_vstring zcalloc zcfree`)
	return table
}()

var isLoader = regexp.MustCompile(`^(ld-linux|ld64\.so\.|ld-musl)`).MatchString

// systemProvides reports whether every machine that matches the tag's family may be expected to have a library.
func (t tag) systemProvides(library string) bool {
	switch t.family {
	case manylinux:
		return systemLibraries[library] != 0 || isLoader(library)
	case musllinux:
		isMusl := library == "libc.so" || strings.HasPrefix(library, "libc.musl-") || isLoader(library)
		return isMusl || library == "libz.so.1"
	case macosx:
		return strings.HasPrefix(library, "/usr/lib/") || strings.HasPrefix(library, "/System/")
	}
	return true
}
