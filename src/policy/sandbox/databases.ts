// The well-known commands that erase a database, where Undo cannot reach. No such table is complete, so the question about a
// port warns too.
import { onlyReads, type Action } from "../action";
import { names } from "../arg";

/** Tested on a command's words that hold no blank, joined by blanks. So it finds a tool behind `npx` or `bundle exec`. */
const ERASING_WORDS = [
  /^(dropdb|(mysqladmin|mariadb-admin|dbmate|migrate) (.* )?drop|goose (.* )?reset)( |$)/,
  /^(pg_restore (.* )?(-[a-zA-Z]*c[a-zA-Z]*|--clean)|mongorestore (.* )?--drop)( |$)/,
  // Prisma, Supabase, Rails, Laravel, Sequelize, TypeORM, Doctrine, Ecto, sqlx, Diesel, Entity Framework, and scripts.
  /[ :](migrate|migration|db|database|schema|ecto)[ :._-](reset|drop|fresh|refresh|wipe|purge)([ :]|$)/,
  / (reset|drop|wipe)[:_-](db|database)( |$)/,
  / (db:(schema:load|truncate_all|seed:replant|migrate:undo:all)|migrate:rollback (.* )?--all)( |$)/,
  /( db|drizzle-kit) push (.* )?--(force(-reset)?|accept-data-loss)( |$)/,
  /(manage\.py|django(-admin)?) (flush|reset_db)( |$)/,
  /(^flyway (.* )?|flyway:?)clean( |$)|liquibase.*drop-?all( |$)|alembic (.* )?downgrade base( |$)/i,
];

const CLIENTS = names(`psql pgcli mysql mariadb mycli sqlcmd usql cockroach clickhouse clickhouse-client
  mongo mongosh redis-cli valkey-cli`);
/** Tested on what a client is given, where a statement may follow its option with no blank. */
const ERASING_STATEMENT =
  /(\b|(?<=^-\w))(drop\s+(database|schema|table)|truncate\s+\S|delete\s+from\s+[\w."`]+\s*(;|$)|flush(all|db)|drop(Database)?\(\))/im;

/** `lineText` is the whole line and its standard input. It counts for a client that is fed text, which stands somewhere in it. */
export function erasesDatabase(action: Action, lineText: string): boolean {
  if (action.kind !== "command" || action.name === "git" || onlyReads(action)) return false;
  const words = [action.name, ...action.args.slice(1).map(({ text }) => text)];
  if (words.includes("--help")) return false;
  const plain = words.filter((word) => !/\s/.test(word)).join(" ");
  if (CLIENTS.has(action.name) || / db execute( |$)/.test(plain))
    return ERASING_STATEMENT.test([...words, action.hasInput ? lineText : ""].join("\n"));
  return ERASING_WORDS.some((pattern) => pattern.test(plain));
}
