import {
  GetQueueUrlCommand,
  SendMessageBatchCommand,
  SQSClient,
  type BatchResultErrorEntry,
  type SendMessageBatchRequestEntry,
  type SQSClientConfig,
} from "@aws-sdk/client-sqs";
import type { FleetQueue, Wake } from "./messages.ts";
import { HUB_SETTINGS, twice } from "./retries.ts";
import { asPermitted, explainAwsError } from "../sdk.ts";
import { digest } from "../../util/json.ts";
import { fleetStackName } from "./names.ts";
import { groupBy, mapInParallel } from "../../util/collections.ts";

const BATCH_MESSAGES = 10;
const MAX_DELAY_SECONDS = 900;

/** The fleet's queue in SQS. */
export class SqsQueue implements FleetQueue {
  readonly #client: SQSClient;
  readonly #name: string;

  constructor(fleet: string, config: SQSClientConfig = HUB_SETTINGS) {
    // Otherwise the queue's own URL would take the place of a configured endpoint.
    this.#client = new SQSClient({ ...config, useQueueUrlAsEndpoint: false });
    this.#name = fleetStackName(fleet);
  }

  async send(wakes: readonly Wake[], now: number): Promise<string[]> {
    if (wakes.length === 0) return [];
    const { QueueUrl } = await asPermitted(
      "sqs:GetQueueUrl",
      twice(() => this.#client.send(new GetQueueUrlCommand({ QueueName: this.#name }))),
    );
    const batches = groupBy(wakes.entries(), ([index]) => Math.floor(index / BATCH_MESSAGES));
    const failures = await mapInParallel(batches.values(), async (batch) => {
      const Entries = batch.map(([index, wake]) => ({
        Id: String(index),
        MessageBody: JSON.stringify(wake),
        DelaySeconds: Math.min(MAX_DELAY_SECONDS, Math.max(0, Math.ceil((wake.due - now) / 1000))),
        // With a group, SQS keeps one noisy cluster from delaying the others. An ARN can be too long for one.
        MessageGroupId: digest(wake.cluster),
      }));
      const failed = await this.#sendBatch(QueueUrl, Entries);
      return failed.map(({ Id, Code, Message }) => `${wakes[Number(Id)]?.cluster}: ${Message ?? Code}`);
    });
    return failures.flat();
  }

  /** Returns the entries that failed. SQS can fail some and still answer 200, so the SDK does not send those again. */
  async #sendBatch(
    QueueUrl: string | undefined,
    Entries: SendMessageBatchRequestEntry[],
    attempt = 1,
  ): Promise<Partial<BatchResultErrorEntry>[]> {
    try {
      const { Failed = [] } = await twice(() => this.#client.send(new SendMessageBatchCommand({ QueueUrl, Entries })));
      if (Failed.length === 0 || attempt === HUB_SETTINGS.maxAttempts) return Failed;
      const again = Entries.filter(({ Id }) => Failed.some((failure) => failure.Id === Id));
      return await this.#sendBatch(QueueUrl, again, attempt + 1);
    } catch (error) {
      return Entries.map(({ Id }) => ({ Id, Message: explainAwsError(error, "sqs:SendMessage").message }));
    }
  }
}
