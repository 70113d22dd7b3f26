# Defines unpack_later for the script that follows it.
set -euo pipefail

# unpack_later CPUS FOLDER PACKAGE...: unpacks packages of a later release than Debian 12 into FOLDER, from the mirror
# that apt is set to use. CPUS is a list such as amd64,arm64.
unpack_later() {
	local cpus=$1 folder=$2 release mirrors options package
	shift 2
	. /etc/os-release
	case $ID in
	debian) release='trixie main' ;;
	ubuntu) release='resolute main universe' ;;
	*) echo "the tests can unpack $1 on Debian and Ubuntu only" >&2 && exit 1 ;;
	esac
	mirrors=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $VERSION_CODENAME")
	mkdir -p apt/lists/partial apt/parts
	options="arch=$cpus target=Packages signed-by=/usr/share/keyrings/$ID-archive-keyring.gpg"
	echo "deb [$options] ${mirrors%%$'\n'*} $release" >apt/list
	private_apt -o APT::Architectures="$cpus" update --error-on=any
	private_apt -o APT::Architectures="$cpus" download "$@"
	for package in *.deb; do
		dpkg-deb --extract "$package" "$folder"
	done
	rm -r apt ./*.deb
}

# An apt with its own sources and state leaves the system's alone.
private_apt() {
	apt-get -o Dir::Etc::SourceList="$PWD/apt/list" -o Dir::Etc::SourceParts="$PWD/apt/parts" \
		-o Dir::State="$PWD/apt" -o Dir::State::Status=/dev/null -o Dir::Cache="$PWD/apt" "$@"
}
