# shellcheck shell=bash
install_runtime() {
  # The cluster's version if a repository has it, else the newest.
  if has apt-get; then
    packages containernetworking-plugins iptables
    version=$(apt-cache madison containerd | awk -v v="$RUNTIME_VERSION" 'v && !n && index($3, v) == 1 {print "=" $3; n = 1}')
    packages "containerd$version"
  else
    dnf -y install "containerd.io-$RUNTIME_VERSION" || packages containerd.io
    dnf -y install containernetworking-plugins iptables || true
  fi
}

# containerd's imports replace whole plugin sections, so they cannot add our keys to the user's file.
# containerd prints that file in full, one key to a line and in its own version's format, and ours are laid over that.
configure_runtime() {
  mkdir -p /etc/containerd
  config=/etc/containerd/config.toml
  touch $config
  cp -n $config $config.orig || true
  overlay_containerd $config /etc/joinery >$config.new
  mv $config.new $config
  for plugin in /usr/lib/cni/* /usr/libexec/cni/*; do
    [[ ! -f $plugin || -e /opt/cni/bin/${plugin##*/} ]] || cp "$plugin" /opt/cni/bin/
  done
  systemctl restart containerd
  ctr plugins ls | awk '$2 == "cri" && $4 == "ok" {ok = 1} END {exit !ok}'
}

overlay_containerd() {
  {
    # Without a version line the file is read as version 1, and tables with later names are ignored.
    if grep -Eq '^\s*version\s*=' "$1"; then :
    elif grep -q 'io\.containerd\.cri\.v1' "$1"; then echo version = 3
    elif ! grep -Eq '^\s*\[plugins\.cri' "$1"; then echo version = 2
    fi
    # Docker's package switches CRI off.
    sed -E "/^\s*disabled_plugins/s/[\"'](io.containerd.grpc.v1.)?cri[\"'],?//" "$1"
  } >"$1.in"
  dump=$(containerd --config "$1.in" config dump)
  rm "$1.in"
  format=3
  ! grep -qx 'version = 2' <<<"$dump" || format=2
  # Every runc-like runtime gets runc's options, or it would disagree with the kubelet about cgroups.
  # Debian looks for plugins in /usr/lib/cni, where no CNI installs them. The dump has followed its imports already.
  awk '
/^ *\[/ { table = $1; gsub(/\047/, "\"", table) }
NR == FNR { if ($2 == "=") ours[table] = ours[table] $0 "\n"; if (table ~ /runc.options/) runc = table; next }
FNR == 1 { table = ""; options = ours[runc] }
/^ *\[/ { printf "%s\n%s", $0, ours[table]; seen[table] = 1; next }
$1 == "imports" || index("\n" ours[table], "\n" $1 " =") { next }
/runtime_type = .io.containerd.runc.v2/ { ours[substr(table, 1, length(table) - 1) ".options]"] = options }
{ sub(/\/usr\/lib\/cni/, "/opt/cni/bin"); print }
END { for (table in ours) if (ours[table] && !seen[table]) printf "%s\n%s", table, ours[table] }
' "$2/containerd-v$format.toml" - <<<"$dump"
}
