// The matrices are split over two files so that they run side by side.
import { it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { expectRecoveryFromEach, MATRICES } from "./support/faults.ts";

const cluster = useCluster({ audit: false });

it.for(Object.keys(MATRICES).filter((name) => !name.startsWith("4")))(
  "a busy pass does no harm with this fault at each request: %s",
  (name) => expectRecoveryFromEach(cluster, name),
);
