# Unpacks musl, for both CPUs, and BusyBox into ./root. Node's libraries need musl 1.2.4, which Debian 12 lacks.
unpack_later amd64,arm64 packages musl:amd64 musl:arm64 busybox-static:amd64

mkdir -p root/{bin,lib,usr/bin}
for cpu in x86_64 aarch64; do
	cp "packages/usr/lib/$cpu-linux-musl/libc.so" "root/lib/ld-musl-$cpu.so.1"
	ln -s "ld-musl-$cpu.so.1" "root/lib/libc.musl-$cpu.so.1"
done
cp packages/usr/bin/busybox root/bin/
for applet in $(root/bin/busybox --list); do
	[ "$applet" = busybox ] || ln -s busybox "root/bin/$applet"
done
# sharp reads this file to learn the C library. Under qemu it would otherwise find the machine's own.
echo '# musl' >root/usr/bin/ldd
rm -r packages
