# Unpacks Wine 10 into ./root. Node 24 does not run on the older Wine of Debian 12, so the packages
# come from a later release, along with its C library.
unpack_later amd64 root wine64 libwine libz-mingw-w64 patchelf libc6 libgcc-s1 libstdc++6 libunwind8 liblzma5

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
