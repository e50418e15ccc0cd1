import { dirname, join } from "node:path";
import { fetchOk, unpackArchive } from "./archive.js";
import { cached } from "./cache.js";
import { condaEnvironment } from "./conda.js";
import { firstThatWorks } from "./fallbacks.js";

/** The functions' runtime. It also runs TypeScript source as it is. */
const MAJOR = 24;

/**
 * The `bin` directory of a Node that can run this project's source.
 *
 * @param {string} [running] the version of the Node that asks
 * @returns {Promise<string>}
 */
export async function findNode(running = process.versions.node) {
  if (Number.parseInt(running, 10) >= MAJOR) return dirname(process.execPath);
  return firstThatWorks(
    `Node ${MAJOR} (this is ${running})`,
    {
      "conda-forge": () => condaEnvironment("node", [`nodejs=${MAJOR}`]),
      "nodejs.org": () => officialNode(`https://nodejs.org/dist/latest-v${MAJOR}.x`),
    },
    `Install Node ${MAJOR} or later, or micromamba, mamba or conda, and run this again.`,
  );
}

/**
 * @param {string} release the URL of a folder that holds a release's archives and their published sums
 * @returns {Promise<string>} the `bin` directory
 */
export async function officialNode(release) {
  const platform = `${process.platform}-${process.arch}`;
  const directory = await cached(`node-v${MAJOR}-${platform}`, async (target) => {
    const sums = await (await fetchOk(`${release}/SHASUMS256.txt`)).text();
    const line = sums.split("\n").find((candidate) => candidate.endsWith(`-${platform}.tar.gz`));
    const [sum, file] = line?.split(/\s+/) ?? [];
    if (!sum || !file) throw new Error(`there is no archive for ${platform}`);
    await unpackArchive({ url: `${release}/${file}`, algorithm: "sha256", sum }, target, 1);
  });
  return join(directory, "bin");
}
