import assert from "node:assert/strict";
import { otherNamesOf, parseMountInfo } from "../../../src/files/mount-info";
import { wslFoldersToHide } from "../../../src/sandbox/hidden-paths";

/** In the form that WSL 2 gives. /run was mounted before the root that it now lies in. */
const MOUNTS = parseMountInfo(String.raw`
20 30 0:20 / /run rw - tmpfs none rw
30 1 8:32 / / rw,relatime shared:1 - ext4 /dev/sdc rw
31 30 0:31 / /mnt/wslg rw shared:2 - tmpfs none rw
32 31 8:32 / /mnt/wslg/distro ro shared:1 - ext4 /dev/sdc rw
33 30 8:32 /home/me/.aws/config /srv/my\040config rw - ext4 /dev/sdc rw
34 30 8:32 /home /covered/home rw - ext4 /dev/sdc rw
35 30 0:35 / /covered rw - tmpfs none rw
36 30 8:48 /@data /data rw - btrfs /dev/sdd rw
37 30 8:48 / /pool rw - btrfs /dev/sdd rw
40 30 0:40 / /mnt/c rw,noatime - 9p C:\134 rw,aname=drvfs;path=C:\;uid=1000
41 30 0:41 / /d rw,noatime - virtiofs drvfsaD1 rw
42 30 0:42 / /usr/lib/wsl/drivers ro - 9p drivers ro,aname=drivers
`);

describe("the other names of a path", () => {
  for (const [path, names] of [
    ["/home/me/.ssh", ["/mnt/wslg/distro/home/me/.ssh"]],
    ["/home/me/.aws", ["/mnt/wslg/distro/home/me/.aws", "/srv/my config"]],
    ["/mnt/wslg/distro/etc", ["/etc"]],
    ["/data/keys", ["/pool/@data/keys"]],
    ["/run/secrets", []],
    ["/covered/home/me", []],
  ]) {
    it(`${path} has ${names.join(" and ") || "none"}`, () => assert.deepEqual(otherNamesOf(path, MOUNTS), names));
  }
});

describe("the sandbox in WSL", () => {
  it("hides what is shared with other systems, and the profiles on each Windows drive", () => {
    assert.deepEqual(wslFoldersToHide(MOUNTS), ["/mnt/wsl", "/mnt/wslg", "/mnt/c/Users", "/d/Users"]);
  });
});
