package platform

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// windowsDLLs are the DLLs of Windows 10 that programs link to, less their ".dll".
var windowsDLLs = strings.Fields(`aclui activeds advapi32 advpack amsi authz avicap32 avifil32 avrt bcp47langs bcrypt
	bcryptprimitives bluetoothapis bthprops.cpl cabinet certcli cfgmgr32 chakra cldapi clfsw32 clusapi combase
	comctl32 comdlg32 computecore computenetwork computestorage comsvcs coremessaging credui crypt32 cryptbase
	cryptdll cryptnet cryptsp cryptui cryptxml d2d1 d3d10 d3d10_1 d3d11 d3d12 d3d8 d3d9 d3dcompiler_47 davclnt dbgcore
	dbgeng dbghelp dbgmodel dciman32 dcomp ddraw devobj dhcpcsvc dhcpcsvc6 dinput dinput8 directml dnsapi dsound
	dsparse dsrole dsuiext dwmapi dwrite dxcore dxgi dxva2 elscore esent evr faultrep firewallapi fltlib fontsub
	fwpuclnt gdi32 gdiplus glu32 hhctrl.ocx hid hlink httpapi icm32 icmp icu icuin icuuc imagehlp imm32 iphlpapi
	iscsidsc kernel32 kernelbase ksuser ktmw32 loadperf logoncli lz32 magnification mapi32 mf mfcore mfplat mfplay
	mfreadwrite mfsensorgroup mi mmdevapi mpr mprapi msacm32 mscms mscoree msctf msdelta msdmo msi msimg32 mspatcha
	msvcp_win msvcrt msvfw32 mswsock ncrypt ndfapi netapi32 netutils newdev ninput normaliz nsi ntdll ntdsapi odbc32
	odbccp32 ole32 oleacc oleaut32 oledlg opengl32 pdh powrprof prntvpt profapi projectedfslib propsys psapi quartz
	qwave rasapi32 rasdlg resutils rpcrt4 rstrtmgr rtutils rtworkq samcli schannel sechost secur32 sensapi setupapi
	sfc shcore shdocvw shell32 shfolder shlwapi slc snmpapi srvcli sspicli sti t2embed tapi32 tbs tdh tokenbinding
	traffic ucrtbase uiautomationcore urlmon user32 userenv usp10 uxtheme version virtdisk vssapi webauthn webservices
	websocket wecapi wer wevtapi win32u winbio windowscodecs winhttp winhvemulation winhvplatform wininet winmm
	winscard winspool.drv winsta wintrust wintypes winusb wkscli wlanapi wldap32 wldp wmvcore ws2_32 wscapi wsdapi
	wslapi wsmsvc wsnmp32 wsock32 wtsapi32 xaudio2_8 xaudio2_9 xinput1_4 xinput9_1_0 xmllite xolehlp`)

var (
	// An API set is a name that Windows' loader maps to one of its DLLs.
	apiSet = regexp.MustCompile(`^(api|ext)-ms-`)
	// Most machines have Microsoft's C++ runtime, from some other program, but a fresh Windows does not.
	visualCpp   = regexp.MustCompile(`^(vcruntime|msvcp|msvcr|vcomp|concrt|vccorlib)1\d0(_\w*[^d])?\.dll$`)
	pythonsDLLs = regexp.MustCompile(`^(python3\d*t?|vcruntime140(_1)?)\.dll$`)
)

// isProvided reports whether a DLL, named in lower case, comes with Windows or with the program that loads the file.
func isProvided(dll string, f *File) bool {
	ofHost := dll == "node.exe" || !f.ofApp && pythonsDLLs.MatchString(dll)
	return ofHost || apiSet.MatchString(dll) || slices.Contains(windowsDLLs, strings.TrimSuffix(dll, ".dll"))
}

// checkDLLs names each needed DLL that a user may not have. Windows has no search paths in files: it
// looks beside the program, and Node and Python have it look beside the addon. Case does not count.
func (p *problems) checkDLLs(objects []*object) {
	byPlace, byName := map[place]bool{}, map[place]*File{}
	for _, o := range objects {
		name := strings.ToLower(o.at.path)
		byPlace[place{o.at.inside, name}], byName[place{o.at.inside, path.Base(name)}] = true, o.file
	}
	for _, o := range objects {
		folder, before := strings.ToLower(path.Dir(o.at.path)), len(*p)
		for i, name := range slices.Concat(o.Libraries, o.Delayed) {
			dll := strings.ToLower(name)
			elsewhere := byName[place{o.at.inside, dll}]
			isBeside := byPlace[place{o.at.inside, path.Join(folder, dll)}]
			enoughAreShown := len(*p) == before+maxMissingShown
			isDelayed := i >= len(o.Libraries)
			switch {
			case enoughAreShown, isProvided(dll, o.file), isBeside:
			case elsewhere != nil:
				p.add(Harmless, "%s needs %s, and %s is not beside it; Windows finds it only if the package "+
					"loads it first or adds its folder to the search", o.file, name, elsewhere)
			case visualCpp.MatchString(dll):
				p.add(Harmless, "%s needs %s, which comes with the Visual C++ Redistributable and not with Windows; "+
					"put the DLL beside the file, or tell your users to install that", o.file, name)
			case isDelayed:
				p.add(Harmless, "%s may load %s, which Windows lacks; if the app uses that part of it, "+
					"put the DLL beside the file", o.file, name)
			default:
				// Other tools' wheels take DLLs from the wheels that they depend on.
				p.add(Customary, "%s needs %s, which Windows lacks; put the DLL beside the file, "+
					"link it statically, or leave the file out", o.file, name)
			}
		}
	}
}
