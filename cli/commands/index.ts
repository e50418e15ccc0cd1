import type { Command } from "commander";

type Load = () => Promise<{ register: (program: Command) => void }>;

/** Every command, under the job that it is for, in the order of `--help`. A file is loaded only when it is needed. */
export const COMMANDS: Record<string, Record<string, Load>> = {
  "The first five minutes:": {
    scan: () => import("./scan.ts"),
    new: () => import("./new.ts"),
    install: () => import("./install.ts"),
    watch: () => import("./watch.ts"),
  },
  "Inspect what is needed, and why:": {
    status: () => import("./status.ts"),
    plan: () => import("./plan.ts"),
    wait: () => import("./wait.ts"),
    why: () => import("./why.ts"),
    graph: () => import("./graph.ts"),
  },
  "Run one pass:": {
    reconcile: () => import("./reconcile.ts"),
    cleanup: () => import("./cleanup.ts"),
  },
  "Override a feature:": {
    "enable disable auto": () => import("./switches.ts"),
    wake: () => import("./wake.ts"),
  },
  "Work on files:": {
    validate: () => import("./validate.ts"),
    bundle: () => import("./bundle.ts"),
  },
  "Take services over, or hand them back:": {
    "adopt restore release": () => import("./adopt.ts"),
    consolidate: () => import("./consolidate.ts"),
    uninstall: () => import("./uninstall.ts"),
  },
  "Run it on AWS:": {
    deploy: () => import("./deploy.ts"),
    fleet: () => import("./fleet.ts"),
  },
  "Get help:": {
    doctor: () => import("./doctor.ts"),
  },
};
