import { describe, expect, it } from "vitest";
import { DATA_CLAIM } from "../../../dev/harness/add-ons.ts";
import { configMap, statefulSet } from "../../../dev/harness/builders.ts";
import { identify } from "../../../shared/add-ons/recognise.ts";
import { storageSettingsOf, whyHoldsData } from "../../../shared/add-ons/stored-data.ts";

const on = (containerPort) => ({ ports: [{ containerPort }] });

describe("a store is known", () => {
  it.for([
    ["bitnami/postgresql:17", {}, "PostgreSQL"],
    ["public.ecr.aws/docker/library/mysql:8.0", {}, "MySQL"],
    ["mongodb/mongodb-community-server:7", {}, "MongoDB"],
    ["confluentinc/cp-kafka:7.6.0", {}, "Kafka"],
    ["clickhouse/clickhouse-server", {}, "ClickHouse"],
    ["amazon/dynamodb-local", {}, "DynamoDB Local"],
    ["acme/shop-mysql", on(3306), "MySQL"],
    ["acme/shop-mariadb-db", on(3306), "MariaDB"],
    ["acme/demo:1-kafka", { name: "kafka", ...on(9092) }, "Kafka"],
    ["acme/shop-mysql", on(8080), undefined],
    ["acme/sync-to-postgres", {}, undefined],
    ["acme/postgres-pgbouncer", on(5432), undefined],
    ["postgres:17", { command: ["sh", "-c", "psql -h db"] }, undefined],
    ["apache/kafka:4", { command: ["connect-distributed.sh"] }, undefined],
  ])("%s with %j is %s", ([image, container, name]) => {
    expect(identify("app", [{ name: "main", image, ...container }]).addOn?.name).toBe(name);
  });

  it("but is an unknown container in another add-on's pod", () => {
    const containers = [
      { name: "main", image: "redis" },
      { name: "db", image: "postgres" },
    ];
    expect(identify("redis", containers)).toMatchObject({ addOn: { name: "Redis" }, stranger: "db" });
  });
});

describe("a store's data outlasts a sleep", () => {
  const env = (name, value) => ({ env: [{ name, value }] });
  it.for([
    ["postgres:17", "/var/lib/postgresql/data", {}, true],
    ["postgres:17", "/data", {}, false],
    ["postgres:17", "/data", env("PGDATA", "/data/pg"), true],
    ["postgres:17", "/var/lib/postgresql/data", env("PGDATA", "/tmp/pg"), false],
    ["postgres:17-alpine", "/var/lib/postgresql", {}, false],
    ["postgres:18.1", "/var/lib/postgresql", {}, true],
    ["postgres:18.1", "/var/lib/postgresql/data", {}, false],
    ["bitnami/postgresql:18", "/bitnami/postgresql", {}, true],
    ["mysql:8", "/var/lib/mysql", {}, true],
    ["mysql:8", "/var/lib/mysql", { args: ["--datadir=/scratch"] }, false],
    ["mysql:8", "/var/lib/mysql", {}, false, "[mysqld]\ndatadir = /scratch\n"],
    ["mysql:8", "/var/lib/mysql", {}, true, "[mysqld]\n# datadir = /scratch\n"],
    ["mongo:8", "/data/db", {}, true],
    ["mongo:8", "/data", {}, false],
    ["mongo:8", "/mongo", {}, true, "storage:\n  dbPath: /mongo/db\n"],
    ["rabbitmq:4", "/var/lib/rabbitmq", {}, true],
    ["apache/kafka:4", "/logs", env("KAFKA_LOG_DIRS", "/logs/kafka"), true],
    ["apache/kafka:4", "/logs", env("KAFKA_LOG_DIRS", "/logs/kafka,/tmp/more"), false],
    ["nats:2", "/other", {}, true],
    ["nats:2", "/other", { args: ["-js"] }, false],
    ["nats:2", "/data", {}, true, '{"jetstream": {"store_dir": "/data"}}'],
    ["elasticsearch:8", "/usr/share/elasticsearch/data", {}, true],
    ["minio/minio", "/storage", { args: ["server", "/storage"] }, true],
    ["minio/minio", "/data", { args: ["server", "--console-address", ":9001", "/tmp/s3"] }, false],
    ["amazon/dynamodb-local", "/data", {}, false],
    ["amazon/dynamodb-local", "/data", { args: ["-jar", "DynamoDBLocal.jar", "-dbPath", "/data"] }, true],
  ])("%s with a volume at %s and %j: %s", ([image, mountPath, container, expected, file]) => {
    const workload = statefulSet("shop", "store", {
      container: { image, volumeMounts: [{ name: "data", mountPath }], ...container },
      spec: { volumeClaimTemplates: [DATA_CLAIM] },
    });
    const files = file ? storageSettingsOf(configMap("shop", "settings", { "store.conf": file })) : [];
    expect(whyHoldsData(workload, files) === undefined).toBe(expected);
  });
});
