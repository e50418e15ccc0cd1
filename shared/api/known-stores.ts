/** The databases, queues, search and object stores that Housekeeper recognises. To teach it another, add an entry. */
import type { KnownAddOn } from "./known-add-on.ts";

const DATABASE = ["database", "db"];
const SPEAKS_SQL = { protocols: [...DATABASE, "datasource", "jdbc", "sql", "sqlalchemy"] };
const QUEUES = ["broker", "queue", "messaging", "mq"];
const GALERA = /galera|wsrep|xtradb|group.replication/i;
const MYSQL_DIRECTORIES = ["/var/lib/mysql", "/var/lib/mysql/data", "/bitnami/mysql/data", "/bitnami/mariadb/data"];

// oxfmt-ignore
export const KNOWN_STORES: KnownAddOn[] = [
  {
    name: "PostgreSQL",
    images: ["postgres", "postgresql", "postgresql-repmgr", "postgis", "pgvector", "timescaledb", "timescaledb-ha", "spilo"],
    ports: [5432],
    words: ["postgres", "postgresql", "pgsql"],
    protocols: [...SPEAKS_SQL.protocols, "pg", "pghost"],
    store: {
      directories: ["/var/lib/postgresql/data", "/bitnami/postgresql/data", "/var/lib/pgsql/data", "/home/postgres/pgdata"],
      settings: ["pgdata", "postgresql-data-dir", "data-directory"],
      imageVolume: "/var/lib/postgresql/data",
      quorum: /repmgr|patroni|spilo/i,
    },
  },
  {
    name: "MySQL",
    images: ["mysql", "percona", "percona-xtradb-cluster"],
    ports: [3306],
    programs: ["mysqld"],
    words: ["mysql", "mariadb"],
    ...SPEAKS_SQL,
    store: { directories: MYSQL_DIRECTORIES, settings: ["datadir", "mysql-data-dir"], quorum: GALERA },
  },
  {
    name: "MariaDB",
    images: ["mariadb", "mariadb-galera"],
    ports: [3306],
    programs: ["mariadbd"],
    words: ["mariadb", "mysql"],
    ...SPEAKS_SQL,
    store: { directories: MYSQL_DIRECTORIES, settings: ["datadir", "mariadb-data-dir"], quorum: GALERA },
  },
  {
    name: "SQL Server",
    images: ["mssql/server", "mssql", "azure-sql-edge"],
    ports: [1433],
    words: ["mssql", "sqlserver"],
    ...SPEAKS_SQL,
    store: { directories: ["/var/opt/mssql/data"], settings: ["mssql-data-dir"] },
  },
  {
    name: "CockroachDB",
    images: ["cockroach", "cockroachdb"],
    ports: [26257],
    words: ["cockroach", "cockroachdb"],
    ...SPEAKS_SQL,
    store: { directories: ["/cockroach/cockroach-data"], inCommand: /--store[= ](?:path=)?([^\s,]+)/g, quorum: true },
  },
  {
    name: "MongoDB",
    images: ["mongo", "mongodb", "mongodb-community", "mongodb-enterprise", "percona-server-mongodb"],
    ports: [27017],
    programs: ["mongod"],
    words: ["mongo", "mongodb"],
    protocols: DATABASE,
    store: { directories: ["/data/db", "/bitnami/mongodb/data/db"], settings: ["dbpath"], imageVolume: "/data/db", quorum: true },
  },
  {
    name: "Cassandra",
    images: ["cassandra", "scylla", "scylladb"],
    ports: [9042],
    words: ["cassandra", "scylla"],
    store: { directories: ["/var/lib/cassandra/data", "/var/lib/scylla/data", "/bitnami/cassandra/data"], quorum: true },
  },
  {
    name: "DynamoDB Local",
    images: ["dynamodb-local", "aws-dynamodb-local"],
    ports: [8000],
    words: ["dynamodb"],
    protocols: ["aws-endpoint"],
    store: { directories: ["its memory"], settings: ["dbpath"] },
  },
  {
    name: "ClickHouse",
    images: ["clickhouse"],
    ports: [8123, 9000],
    programs: ["clickhouse-server"],
    words: ["clickhouse"],
    protocols: DATABASE,
    store: { directories: ["/var/lib/clickhouse", "/bitnami/clickhouse/data"], quorum: true },
  },
  {
    name: "InfluxDB",
    images: ["influxdb"],
    ports: [8086],
    programs: ["influxd"],
    words: ["influx", "influxdb"],
    store: { directories: ["/var/lib/influxdb", "/var/lib/influxdb2", "/bitnami/influxdb"], settings: ["influxd-engine-path", "data-dir"] },
  },
  {
    name: "RabbitMQ",
    images: ["rabbitmq"],
    ports: [5672, 5671],
    programs: ["rabbitmq-server"],
    words: ["rabbitmq", "rabbit"],
    protocols: [...QUEUES, "amqp", "celery"],
    store: {
      directories: ["/var/lib/rabbitmq/mnesia", "/bitnami/rabbitmq/mnesia", "/opt/bitnami/rabbitmq/.rabbitmq/mnesia"],
      settings: ["rabbitmq-mnesia-base", "rabbitmq-mnesia-dir"],
      quorum: true,
    },
  },
  {
    name: "Kafka",
    images: ["kafka", "kafka-native", "cp-kafka", "redpanda"],
    ports: [9092, 9093],
    words: ["kafka", "redpanda"],
    protocols: [...QUEUES, "brokers", "bootstrap-servers"],
    store: {
      directories: ["/var/lib/kafka/data", "/bitnami/kafka/data", "/var/lib/redpanda/data"],
      settings: ["log-dirs", "kafka-log-dirs", "kafka-cfg-log-dirs"],
      quorum: true,
    },
  },
  {
    name: "NATS",
    images: ["nats"],
    ports: [4222],
    programs: ["nats-server"],
    words: ["nats"],
    protocols: QUEUES,
    store: { directories: ["/tmp/nats/jetstream"], settings: ["store-dir", "sd"], keepsOnlyWith: "jetstream", quorum: true },
  },
  {
    name: "Elasticsearch",
    images: ["elasticsearch", "elasticsearch-oss"],
    ports: [9200],
    words: ["elasticsearch", "opensearch", "elastic"],
    protocols: ["search", "es"],
    store: { directories: ["/usr/share/elasticsearch/data", "/bitnami/elasticsearch/data"], settings: ["path-data"], quorum: true },
  },
  {
    name: "OpenSearch",
    images: ["opensearch"],
    ports: [9200],
    words: ["opensearch", "elasticsearch", "elastic"],
    protocols: ["search", "es"],
    store: { directories: ["/usr/share/opensearch/data", "/bitnami/opensearch/data"], settings: ["path-data"], quorum: true },
  },
  {
    name: "MinIO",
    images: ["minio"],
    ports: [9000],
    words: ["minio"],
    protocols: ["s3", "aws-endpoint", "object-storage", "objstore"],
    store: {
      directories: ["/data", "/export", "/bitnami/minio/data"],
      settings: ["minio-data-dir", "minio-volumes"],
      inCommand: /\bserver (?:--[\w-]+[= ][^\s/]\S* ){0,9}(?:https?:\/\/[^/\s]+)?(\/[\w./-]*)/g,
      quorum: true,
    },
  },
  {
    name: "ZooKeeper",
    images: ["zookeeper", "cp-zookeeper"],
    ports: [2181],
    words: ["zookeeper"],
    protocols: ["zk"],
    store: {
      directories: ["/data", "/bitnami/zookeeper/data", "/var/lib/zookeeper/data"],
      settings: ["zoo-data-dir", "datadir"],
      quorum: true,
      servesStores: true,
    },
  },
  {
    name: "etcd",
    images: ["etcd"],
    ports: [2379],
    words: ["etcd"],
    store: { directories: ["/bitnami/etcd/data"], settings: ["data-dir", "etcd-data-dir"], quorum: true, servesStores: true },
  },
];

/** A container with one of these in its name or its command only talks to a store, although it may have that store's image. */
export const STORE_CLIENTS =
  /\b(psql|pg_dump|pg_isready|mysql(dump|admin)|mysql -|mongo(sh|dump|s)|cqlsh|etcdctl|kafka-(console|topics)|rabbitmqadmin)\b/;

/** These stand beside a store or in front of it, and often have its port or its image. */
export const NO_STORE = /bouncer|pgpool|proxy|router|connect-(distributed|standalone)|mirror-?maker/;
