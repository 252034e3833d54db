#!/bin/bash
# Prepares this machine and starts the kubelet. It runs on every boot, and again after a failure.
# Its values come from join.env. Comment lines are left out of the user data.
set -euo pipefail
state=/var/lib/joinery
certificate=/var/lib/kubelet/pki/kubelet-client-current.pem
step=start hint=
export DEBIAN_FRONTEND=noninteractive
mkdir -p /run/joinery $state

status() { echo "joinery: $*" | tee /run/joinery/status; echo "joinery: $*" >>/dev/console || true; }
begin() { step=$1 hint=${2:-see journalctl -u joinery-join}; }
trap '(($? == 0)) || status "join failed at step $step: $hint"' EXIT
has() { command -v "$1" >/dev/null; }
retry() { for pause in 1 2 4 8; do "$@" && return; sleep $pause; done; "$@"; }
fetch() { retry curl -fsSL --connect-timeout 10 --speed-limit 1000 --speed-time 30 "$@"; }
# The server's certificate is checked against the cluster's CA alone: this directory holds no others.
api() { curl -sS -m 10 --noproxy '*' --cacert /etc/kubernetes/pki/ca.crt --capath $state "$@" "$API_SERVER/apis"; }

packages() {
  if has apt-get; then
    # One broken repository of the image's must not stop us. The install says whether it mattered.
    retry apt-get -q update || true
    # The user's script may have written a package's configuration already. Keep theirs.
    retry apt-get -qy --no-install-recommends -o DPkg::Lock::Timeout=60 -o Dpkg::Options::=--force-confold install "$@"
  else
    retry dnf -y install "$@"
  fi
}

add_repository() {
  if ! has apt-get; then
    printf '[joinery]\nname=joinery\nbaseurl=%s\ngpgcheck=1\ngpgkey=%s\n' "$RPM_REPO" "$RPM_KEY" >/etc/yum.repos.d/joinery.repo
  elif [[ $APT_REPO ]]; then
    fetch -o /usr/share/keyrings/joinery.asc "$APT_REPO/Release.key"
    echo "deb [signed-by=/usr/share/keyrings/joinery.asc] $APT_REPO/ /" >/etc/apt/sources.list.d/joinery.list
  fi
}

check_api_server() {
  begin dns "cannot resolve $API_HOST"
  [[ -z $API_HOST ]] || getent ahosts "$API_HOST" >/dev/null
  begin tcp "cannot connect to $API_SERVER; check security groups and routes"
  # Unverified and without the token, because a wrong clock would pass for a bad certificate. 35 is a failed handshake.
  headers=$(api -kI) || (($? == 35))
  now=$(sed -n 's/^date: //Ip' <<<"$headers" | tr -d '\r')
  skew=$(($(date +%s) - $(date -d "${now:-now}" +%s)))
  begin clock "this machine is ${skew}s ahead of the API server"
  ((${skew#-} < 300))
  begin tls "$API_SERVER has no certificate for that name from the cluster's CA"
  code=$(sed -n 's/^ *token:/Authorization: Bearer/p' /etc/joinery/bootstrap.conf | api -H @- -o /dev/null -w '%{http_code}')
  begin token "the API server refuses the join token; it may have expired"
  [[ $code != 401 ]]
}

kubelet_fits() {
  has kubelet && minor=$(kubelet --version | cut -d. -f2) && ((minor >= OLDEST_MINOR && minor <= NEWEST_MINOR))
}

install_kubelet() {
  arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
  url=$KUBELET_RELEASE/bin/linux/$arch/kubelet
  begin kubelet-download "cannot download $url"
  download=/usr/local/bin/.kubelet
  fetch -o $download "$url"
  sum=$(fetch "$url.sha256")
  begin kubelet-checksum "$url does not match its SHA-256"
  sha256sum --check --quiet <<<"${sum%% *}  $download"
  chmod 755 $download
  mv $download /usr/local/bin/kubelet
}

# shellcheck source=/dev/null
. /etc/joinery/join.env
# shellcheck source=/dev/null
. /etc/joinery/runtime.sh

# A node that has joined must come back even while the API server is away.
if [[ ! -e $certificate ]]; then
  begin packages
  has curl || packages curl ca-certificates
  check_api_server
fi

begin kernel
swapoff -a
modprobe -a overlay br_netfilter
sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1 net.bridge.bridge-nf-call-ip6tables=1
[[ -z $IPV6 ]] || sysctl -qw net.ipv6.conf.all.forwarding=1

# Once only, so that what an operator changes later survives a reboot.
if [[ ! -e $state/runtime-configured ]]; then
  begin runtime-install
  has "$RUNTIME" || { add_repository; install_runtime; }
  begin runtime-config "see journalctl -u joinery-join -u $RUNTIME"
  configure_runtime
  touch $state/runtime-configured
fi
begin runtime-start "see journalctl -u $RUNTIME"
systemctl start "$RUNTIME"

kubelet_fits || install_kubelet

begin kubelet-start "see journalctl -u kubelet"
# Pods cannot use systemd-resolved's loopback stub. The kubelet's unit waits for this file.
resolv=/run/systemd/resolve/resolv.conf
[[ -e $resolv ]] || resolv=/etc/resolv.conf
echo RESOLV_CONF=$resolv >/run/joinery/node.env
systemctl restart kubelet
for _ in {1..120}; do [[ -e $certificate ]] || sleep 1; done
systemctl -q is-active kubelet
begin certificate "the kubelet has no certificate; see kubectl get csr, and journalctl -u kubelet"
[[ -e $certificate ]]

note=
if [[ -x /etc/joinery/post-join && ! -e $state/post-join-ran ]]; then
  touch $state/post-join-ran
  /etc/joinery/post-join || note=", but the post-join script exited with $?"
fi
status "joined$note"
