// The hosts of well-known package registries. An install needs several of them, so a question about one offers them all.

/** No host is here whose main use is to take what its users upload, as github.com does. */
const REGISTRIES = [
  ["registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"],
  ["jsr.io", "npm.jsr.io"],
  ["pypi.org", "files.pythonhosted.org"],
  ["conda.anaconda.org", "repo.anaconda.com"],
  ["index.crates.io", "static.crates.io", "crates.io"],
  ["proxy.golang.org", "sum.golang.org"],
  ["repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org"],
  ["rubygems.org", "index.rubygems.org"],
  ["repo.packagist.org", "packagist.org"],
  ["api.nuget.org"],
  ["repo.hex.pm", "builds.hex.pm"],
  ["pub.dev"],
];

/** All the hosts of the registry that `host` belongs to, if it belongs to one. */
export function registryHostsOf(host: string): string[] | undefined {
  return REGISTRIES.find((hosts) => hosts.includes(host));
}
