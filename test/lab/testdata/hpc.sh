#!/bin/bash
# The first line fails on a virtual machine, which has no frequency governor.
echo performance >/sys/devices/system/cpu/cpu*/cpufreq/scaling_governor
echo 'vm.swappiness = 1' >>/etc/sysctl.conf
apt-get update && apt-get install -y openmpi-bin openmpi-common libopenmpi-dev libblas3 liblapack3
exit 1
