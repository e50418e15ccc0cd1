// The packaged `dispatch` and `worker`, with their own template's table and queue on moto, and real API servers.
import { tmpdir } from "node:os";
import { CreateTableCommand, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { CreateQueueCommand, DeleteMessageCommand, ReceiveMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import { DynamoTable } from "../../../shared/aws/fleet/table.ts";
import { HUB, MEMBER, startAccounts } from "./accounts.ts";
import { REGION } from "../../local-aws/account.ts";
import { TestCluster } from "../test-cluster.ts";
import { activeCluster } from "../../local-aws/eks-api.ts";
import { awsEnvironment } from "../../local-aws/index.ts";
import { clusterArn } from "../../../shared/aws/fleet/names.ts";
import { installPackage } from "../aws/installed.ts";
import { startLambda } from "../aws/lambda.ts";
import { startMoto } from "../aws/moto-server.ts";
import { startTokenWebhook } from "../../local-aws/token-webhook.ts";

export const FLEET = "main";

export class LocalFleet {
  #stops = [];

  async start(...deployFlags) {
    const moto = this.#own(await startMoto(tmpdir()));
    this.accounts = this.#own(await startAccounts(moto.url));
    this.installed = await installPackage();
    this.#stops.push(this.installed.remove);
    this.stack = await this.installed.packageStack("--fleet", FLEET, "--account", MEMBER, ...deployFlags);
    const { Table, Queue } = this.stack.template.Resources;
    const { config } = this.accounts;
    await new DynamoDBClient(config).send(new CreateTableCommand(Table.Properties));
    this.sqs = new SQSClient({ ...config, useQueueUrlAsEndpoint: false });
    this.queueUrl = (await this.sqs.send(new CreateQueueCommand({ QueueName: Queue.Properties.QueueName }))).QueueUrl;
    this.table = new DynamoTable(FLEET, config);
    this.dispatch = await this.startFunction("dispatch");
    this.worker = await this.startFunction("worker");
  }

  async stop() {
    for (const stop of this.#stops.toReversed()) await stop();
  }

  #own(server) {
    let stopped;
    const stop = server.stop.bind(server);
    server.stop = () => (stopped ??= stop());
    this.#stops.push(server.stop);
    return server;
  }

  /** The variables that CloudFormation would fill in are filled in here. */
  async startFunction(name, env = {}) {
    const resolved = { PARTITION: "aws", ACCOUNTS: `${HUB},${MEMBER}`, REGIONS: REGION };
    return this.#own(
      await startLambda(this.stack, name, { ...awsEnvironment(this.accounts.url), ...resolved, ...env }),
    );
  }

  /** Makes EKS describe a cluster at that endpoint. Returns its ARN. */
  describe(account, name, endpoint, fields = {}) {
    const arn = clusterArn({ partition: "aws", region: REGION, account, name });
    this.accounts.clusters.set(arn, {
      ...activeCluster(name, endpoint),
      arn,
      id: name,
      tags: {},
      entries: new Map(),
      ...fields,
    });
    return arn;
  }

  /** A real API server, as an EKS cluster of that account. */
  async addCluster(account, name) {
    const cluster = new TestCluster();
    const webhook = this.#own(await startTokenWebhook((token) => this.accounts.authenticate(cluster.arn, token)));
    await this.#own(cluster).start({
      kusk: false,
      audit: false,
      apiServerFlags: webhook.apiServerFlags,
    });
    cluster.arn = this.describe(account, name, cluster.plane);
    return cluster;
  }

  async cli(args, account = HUB) {
    const env = { ...(await this.accounts.adminOf(account)), HOUSEKEEPER_FLEET: FLEET };
    return this.installed.housekeeper(args.split(" "), env);
  }

  /** The next scheduled call of `dispatch`, as if an interval had passed. Returns its result. */
  async queueTick() {
    await this.table.updateControl({ tickAt: 1 });
    return this.dispatch.invoke({});
  }

  /** Takes every message off the queue, as the records of SQS events. */
  async receive() {
    const QueueUrl = this.queueUrl;
    const { Messages = [] } = await this.sqs.send(new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10 }));
    for (const { ReceiptHandle } of Messages)
      await this.sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
    return Messages.length > 0 ? [...Messages.map(({ Body }) => ({ body: Body })), ...(await this.receive())] : [];
  }

  /** Gives the worker one record at a time, as the mapping does. Returns the outcomes. */
  async deliver(records) {
    const outcomes = [];
    for (const record of records) outcomes.push(...(await this.worker.invoke({ Records: [record] })).outcomes);
    return outcomes;
  }

  async tick(times = 1) {
    let result;
    for (let count = 0; count < times; count++) {
      result = await this.queueTick();
      await this.deliver(await this.receive());
    }
    return result;
  }
}
