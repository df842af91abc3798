// The well-known commands that erase a database, where Undo cannot reach. No such table is complete, so the question about a
// port warns too.
import { onlyReads, type Action } from "../action";
import { names } from "../arg";

/** Tested on a command's words that hold no blank, joined by blanks. So it finds a tool behind `npx` or `bundle exec`. */
const ERASING_WORDS = [
  /(^|[ /])dropdb( |$)/,
  /(^|[ /])(mysqladmin|mariadb-admin) (.* )?drop( |$)/,
  /(^|[ /])(pg_restore (.* )?(-c|--clean)|mongorestore (.* )?--drop)( |$)/,
  // Prisma, Supabase, Rails, Laravel, Sequelize, TypeORM, Doctrine, Ecto, sqlx, Diesel and Entity Framework.
  /[ :](migrate|migration|db|database|schema|ecto)[ :.](reset|drop|fresh|refresh|wipe|purge)([ :]|$)/,
  / db push (.* )?--(force-reset|accept-data-loss)( |$)/,
  /(manage\.py|django-admin) (flush|reset_db)( |$)/,
  /flyway[ :]?clean( |$)|alembic (.* )?downgrade base( |$)/i,
];

const CLIENTS = names(`psql pgcli mysql mariadb mycli sqlcmd usql cockroach clickhouse clickhouse-client
  mongo mongosh redis-cli valkey-cli`);
/** Tested on what a client is given. */
const ERASING_STATEMENT = /\b(drop\s+(database|schema|table)|truncate\s+\S|flush(all|db)|dropDatabase)/i;

/** `input` is the line and its standard input. What is fed to a client stands there. */
export function erasesDatabase(action: Action, input: string): boolean {
  if (action.kind !== "command" || action.name === "git" || onlyReads(action)) return false;
  const words = action.args.map(({ text }) => text);
  if (CLIENTS.has(action.name))
    return ERASING_STATEMENT.test([...words, action.hasInput || /\|/.test(input) ? input : ""].join("\n"));
  const plain = words.filter((word) => !/\s/.test(word)).join(" ");
  return ERASING_WORDS.some((pattern) => pattern.test(plain));
}
