import { dirname } from "node:path";
import { findKubernetes } from "../../dev/toolchain/kubernetes.ts";

export async function setup() {
  await import("../../dev/build/cli.js");
  // Workers inherit this, so none of them downloads anything or tries a way that has already failed.
  process.env.KUBEBUILDER_ASSETS = dirname((await findKubernetes()).apiServer);
}
