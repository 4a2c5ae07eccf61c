//! A copy of every table, from which the database is put back after each form that is sent.

use sqlx::PgPool;

use crate::support::App;

pub struct SavedRows {
    db: PgPool,
}

#[derive(sqlx::FromRow)]
struct Table {
    name: String,
    /// Those that can be written to, joined by commas.
    columns: String,
}

impl SavedRows {
    /// Copies the tables to the schema `saved`, in place of any earlier copy.
    pub async fn of(app: &App) -> Self {
        let tables = sqlx::query_as::<_, Table>(
            "select quote_ident(c.relname) as name, string_agg(quote_ident(a.attname), ', ') as columns
             from pg_class c join pg_attribute a on a.attrelid = c.oid
             where c.relnamespace = 'public'::regnamespace and c.relkind = 'r'
               and a.attnum > 0 and not a.attisdropped and a.attgenerated = ''
             group by c.relname",
        );
        let mut copying = String::new();
        let mut restoring = String::new();
        for Table { name, columns } in tables.fetch_all(&app.db).await.unwrap() {
            copying += &format!("create unlogged table saved.{name} as table public.{name};");
            restoring += &format!(
                "if array(select whole::text from public.{name} whole order by 1)
                    <> array(select whole::text from saved.{name} whole order by 1) then
                   delete from public.{name};
                   insert into public.{name} ({columns}) overriding system value select {columns} from saved.{name};
                   changed := changed + 1;
                 end if;"
            );
        }
        // A replica fires no triggers and checks no foreign keys, so the tables go back in any order.
        app.sql(&format!(
            "drop schema if exists saved cascade;
             create schema saved;
             {copying}
             create function saved.restore() returns int language plpgsql
               set session_replication_role = replica set jit = off
               as $$ declare changed int := 0; begin {restoring} return changed; end $$"
        ))
        .await;
        Self { db: app.db.clone() }
    }

    /// Puts the rows back, and returns how many tables had changed.
    pub async fn restore(&self) -> i32 {
        sqlx::query_scalar("select saved.restore()").fetch_one(&self.db).await.unwrap()
    }
}
