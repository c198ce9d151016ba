#!/bin/bash
# Process 1 of the sandbox: builds its private files and network, then runs the command.
set -euo pipefail

mount -t tmpfs -o mode=755 tmpfs /run
state=/run/cluster-dns-live
mkdir -p $state/etc $state/addresses $state/bin
ln -s "$COREDNS_BINARY" $state/bin/coredns
# Files of users outside the id map cannot be read, and nothing here needs them.
cp -a /etc/. $state/etc 2>/dev/null || test -f $state/etc/passwd
rm -f $state/etc/{resolv.conf,hosts}
echo 'nameserver 10.250.0.254' >$state/etc/resolv.conf
printf '127.0.0.1 localhost\n::1 localhost\n' >$state/etc/hosts
mount --bind $state/etc /etc
hostname localhost

sysctl -qew net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 net.ipv6.conf.default.accept_dad=0 \
  net.ipv4.conf.{all,default}.{send_redirects,rp_filter}=0
# The idle pair keeps the bridge's carrier up while no host is attached.
ip -batch - <<EOF
link set lo up
link add live address 02:00:0a:fa:00:fe up type bridge
link add idle0 master live up type veth peer name idle1
link set idle1 up
address add 10.250.0.254/24 dev live
EOF
if [ -d /proc/sys/net/ipv6 ]; then ip address add fd00:250::254/64 dev live nodad; fi

readlink /proc/self/ns/net >$state/network
# No exec: this shell stays to reap orphans.
"$@"
exit $?
