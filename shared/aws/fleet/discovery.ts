import { ListClustersCommand, type EKSClient } from "@aws-sdk/client-eks";
import { FLEET_TAG, type Location, clusterArn, locationArn } from "./names.ts";
import { NoSuchClusterError, describeCluster } from "../eks/cluster.ts";
import { errorName, explainAwsError } from "../sdk.ts";
import { mapInParallel } from "../../util/collections.ts";
import { messageOf } from "../../util/errors.ts";

/** What was found in one account and region. */
export interface Discovered {
  location: Location;
  /** The ARNs of the clusters that have the fleet's tag. */
  members: string[];
  /** What nothing could be learnt about: a cluster's ARN, or the `locationArn` if they could not be listed. */
  unknown: { arn: string; cause: string }[];
  /** Whether the listing was refused as it is in a region that the account cannot use. */
  seemsClosed?: boolean;
}

/** Finds the clusters of one account and region that have the fleet's tag. It reports failures, and never throws. */
export async function findMembers(
  eks: EKSClient,
  fleet: string,
  location: Location,
  signal?: AbortSignal,
): Promise<Discovered> {
  const arnOf = (name: string): string => clusterArn({ ...location, name });
  const found: Discovered = { location, members: [], unknown: [] };
  try {
    let nextToken: string | undefined;
    do {
      const page = await eks.send(new ListClustersCommand({ nextToken, maxResults: 100 }), { abortSignal: signal });
      await mapInParallel(page.clusters ?? [], async (name) => {
        signal?.throwIfAborted();
        try {
          if ((await describeCluster(eks, name)).tags?.[FLEET_TAG] === fleet) found.members.push(arnOf(name));
        } catch (error) {
          if (!(error instanceof NoSuchClusterError)) found.unknown.push({ arn: arnOf(name), cause: messageOf(error) });
        }
      });
      ({ nextToken } = page);
    } while (nextToken);
  } catch (error) {
    found.unknown.push({ arn: locationArn(location), cause: explainAwsError(error, "eks:ListClusters").message });
    found.seemsClosed = isClosedRegionError(error);
  }
  return found;
}

/** A region that an account has not enabled knows none of its credentials. An organisation can also forbid a region. */
function isClosedRegionError(error: unknown): boolean {
  const text = `${errorName(error)} ${messageOf(error)}`;
  return /^UnrecognizedClient|^InvalidClientTokenId|token included in the request is invalid|service control policy/.test(
    text,
  );
}
