import { ListClustersCommand, type EKSClient } from "@aws-sdk/client-eks";
import type { Discovered } from "./dispatch.ts";
import { FLEET_TAG, type Location, clusterArn } from "./names.ts";
import { NoSuchClusterError, describeCluster } from "../eks/cluster.ts";
import { explainAwsError } from "../sdk.ts";
import { mapInParallel } from "../../util/parallel.ts";
import { messageOf } from "../../util/errors.ts";

/** Finds the clusters of one account and region that have the fleet's tag. It reports failures, and never throws. */
export async function findMembers(
  eks: EKSClient,
  fleet: string,
  location: Location,
  signal?: AbortSignal,
): Promise<Discovered> {
  const arnOf = (name: string): string => clusterArn({ ...location, name });
  const found: Discovered = { members: [], unknown: [] };
  try {
    let nextToken: string | undefined;
    do {
      const page = await eks.send(new ListClustersCommand({ nextToken, maxResults: 100 }), { abortSignal: signal });
      await mapInParallel(page.clusters ?? [], async (name) => {
        signal?.throwIfAborted();
        try {
          if ((await describeCluster(eks, name)).tags?.[FLEET_TAG] === fleet) found.members.push(arnOf(name));
        } catch (error) {
          if (!(error instanceof NoSuchClusterError))
            found.unknown.push({ prefix: arnOf(name), cause: messageOf(error) });
        }
      });
      ({ nextToken } = page);
    } while (nextToken);
  } catch (error) {
    found.unknown.push({ prefix: arnOf(""), cause: explainAwsError(error, "eks:ListClusters").message });
  }
  return found;
}
