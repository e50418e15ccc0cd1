import { execFile } from "node:child_process";
import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { cached } from "./cache.js";
import { runStep } from "./programs.js";

const KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg";

/**
 * Unpacks Debian's packages into the cache, and gives their `bin` directory. They are not installed, since that needs
 * root and would start them as services. So this suits only programs that need nothing but the C library.
 *
 * With `suite`, such as `sid`, they come from that release of Debian instead of the machine's own.
 */
export async function debianPrograms(packages: string[], suite?: string): Promise<string> {
  const root = await cached(`${packages.join("+")}-${suite ?? "debian"}-${process.arch}`, async (directory) => {
    const state = join(directory, "apt");
    await mkdir(join(state, "partial"), { recursive: true });
    const settings = [`Dir::State::Lists=${state}`, `Dir::Cache=${state}`, "APT::Sandbox::User=root"];
    if (suite) {
      // A list of our own, so that the machine's stays as it is.
      await writeFile(
        join(directory, "debian.list"),
        `deb [signed-by=${KEYRING}] ${await debianMirror()} ${suite} main\n`,
      );
      settings.push("Dir::Etc::SourceList=/dev/null", `Dir::Etc::SourceParts=${directory}`);
    }
    const apt = ["-qq", ...settings.flatMap((setting) => ["-o", setting])];
    console.error(`Fetching ${packages.join(", ")} from Debian`);
    await runStep("apt-get", [...apt, "update"]);
    await runStep("apt-get", [...apt, "download", ...packages], { cwd: state });
    const archives = (await readdir(state)).filter((name) => name.endsWith(".deb"));
    for (const archive of archives) await runStep("dpkg-deb", ["--extract", join(state, archive), directory]);
    await rm(state, { recursive: true });
  });
  return join(root, "usr", "bin");
}

/** The mirror that this machine uses already. One that runs another distribution has to name one. */
async function debianMirror(): Promise<string> {
  if (process.env.DEBIAN_MIRROR) return process.env.DEBIAN_MIRROR;
  const listing = ["indextargets", "--no-release-info", "--format", "$(REPO_URI) $(COMPONENT)"];
  const { stdout } = await promisify(execFile)("apt-get", listing);
  const mirror = /^(\S+\/debian(\.list)?)\/? main$/m.exec(stdout)?.[1];
  if (!mirror) throw new Error("apt knows no mirror of Debian here; set DEBIAN_MIRROR to the URL of one");
  return mirror;
}
