#!/bin/bash
# Unpacks Wine 10 into ./root, from the mirror that apt is set to use. Node 24 does not run on the
# older Wine of Debian 12, so the packages come from a later release, along with its C library.
set -euo pipefail
. /etc/os-release
case $ID in
debian) release='trixie main' ;;
ubuntu) release='resolute main universe' ;;
*) echo "the tests can unpack Wine on Debian and Ubuntu only" >&2 && exit 1 ;;
esac
mirrors=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $VERSION_CODENAME")

# An apt with its own sources and state leaves the system's alone.
mkdir -p apt/lists/partial apt/parts
echo "deb [arch=amd64 signed-by=/usr/share/keyrings/$ID-archive-keyring.gpg] ${mirrors%%$'\n'*} $release" >apt/list
private_apt() {
	apt-get -o Dir::Etc::SourceList="$PWD/apt/list" -o Dir::Etc::SourceParts="$PWD/apt/parts" \
		-o Dir::State="$PWD/apt" -o Dir::State::Status=/dev/null -o Dir::Cache="$PWD/apt" \
		-o Acquire::Languages=none "$@"
}
private_apt update --error-on=any
private_apt download wine64 libwine libz-mingw-w64 patchelf libc6 libgcc-s1 libstdc++6 libunwind8 liblzma5
for package in *.deb; do
	dpkg-deb --extract "$package" root
done
rm -r apt ./*.deb

libraries=$PWD/root/usr/lib/x86_64-linux-gnu
loader=$libraries/ld-linux-x86-64.so.2
for program in root/usr/lib/wine/{wine64,wineserver64}; do
	"$loader" --library-path "$libraries" root/usr/bin/patchelf \
		--set-interpreter "$loader" --force-rpath --set-rpath "$libraries" "$program"
done
# The packages spell these two places from the root of the system.
ln -sf wineserver64 root/usr/lib/wine/wineserver
ln -s . root/usr/share/wine/wine

# Debug information is most of the DLLs' size, and Wine copies them all into its drive C.
find "$libraries/wine/x86_64-windows" -size +200k -type f -exec strip --strip-debug {} +
mkdir -p prefix/drive_c/windows/system32
cp root/usr/x86_64-w64-mingw32/lib/zlib1.dll prefix/drive_c/windows/system32
