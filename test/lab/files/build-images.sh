#!/bin/bash
# Builds into $1: bare/ (systemd and cloud-init), prepared/ (containerd too) and debs/ (the difference).
# What the namespaces need is put in the images, so that user data needs no setting for the lab.
set -euo pipefail
cd "$1"
export DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8
runtime=(containerd containernetworking-plugins iptables)

# debootstrap misses that cloud-init needs python3-cffi-backend.
debootstrap --variant=minbase \
  --include=systemd,systemd-sysv,dbus,cloud-init,busybox-static,iproute2,procps,curl,ca-certificates,kmod,python3-cffi-backend \
  bookworm bare ${JOINERY_LAB_DEBIAN_MIRROR:+"$JOINERY_LAB_DEBIAN_MIRROR"}
rm -rf bare/var/cache/apt/archives/*.deb bare/usr/share/{doc,man,locale}/*

cp -a bare prepared
cp /etc/hosts prepared/etc/hosts
printf '#!/bin/sh\nexit 101\n' >prepared/usr/sbin/policy-rc.d
chmod +x prepared/usr/sbin/policy-rc.d
chroot prepared apt-get -q update
chroot prepared apt-get -qy --no-install-recommends install "${runtime[@]}"
rm prepared/usr/sbin/policy-rc.d
mkdir debs
for deb in prepared/var/cache/apt/archives/*.deb; do
  name=${deb##*/}
  mv "$deb" "debs/${name//%/_}"
done

for root in bare prepared; do
  rm -rf "$root"/var/lib/apt/lists/*_* "$root"/var/cache/apt/*.bin "${root:?}"/dev/*
  truncate -s0 "$root"/etc/{machine-id,resolv.conf,hostname,apt/sources.list}
  echo LANG=C.UTF-8 >"$root/etc/default/locale"
  cat >"$root/etc/cloud/cloud.cfg.d/99-lab.cfg" <<'END'
datasource_list: [NoCloud]
network: {config: disabled}
growpart: {mode: "off"}
resize_rootfs: false
locale: C.UTF-8
apt: {preserve_sources_list: true}
END
  for unit in apt-daily{,-upgrade}.timer fstrim.timer e2scrub_{all.timer,reap.service} {console-getty,getty-static,networking}.service \
    systemd-{pstore,binfmt}.service systemd-journald-audit.socket proc-sys-fs-binfmt_misc.automount \
    sys-kernel-{debug,tracing,config}.mount sys-fs-fuse-connections.mount dev-hugepages.mount; do
    ln -sf /dev/null "$root/etc/systemd/system/$unit"
  done

  # A user namespace may not lower its OOM score.
  cat >"$root/usr/local/sbin/runc" <<'END'
#!/bin/sh
for argument; do
  [ "$previous" != --bundle ] || sed -i 's/"oomScoreAdj":-[0-9]*/"oomScoreAdj":0/' "$argument/config.json"
  previous=$argument
done
exec /usr/sbin/runc "$@"
END
  chmod +x "$root/usr/local/sbin/runc"

  # The guest cannot load modules, so it is told that the host's are built in.
  modules=$root/lib/modules/$(uname -r)
  mkdir -p "$modules"
  printf '%s\n' kernel/fs/overlayfs/overlay.ko kernel/net/bridge/br_netfilter.ko >"$modules/modules.builtin"
  touch "$modules"/modules.{order,builtin.modinfo}
  chroot "$root" depmod
done
