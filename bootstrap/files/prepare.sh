#!/bin/sh
# Runs before the user's scripts. If one of them reboots, the join follows on the next boot.
mkdir -p /opt/cni/bin
systemctl enable --no-reload joinery-join
