//! What the database says it holds. Reading it there means that no new table can be forgotten.

use std::collections::BTreeMap;

use sqlx::{AssertSqlSafe, PgConnection};

use super::SHORT_LIVED;
use crate::base::error::Result;
use crate::db::schema::LEDGER;

/// A table of the database. Its names are quoted by Postgres where they need to be, and so can stand in a statement.
pub struct CatalogTable {
    pub name: String,
    /// The columns' names, separated by commas. Generated columns are left out.
    pub columns: String,
}

/// The tables that a backup holds.
pub async fn tables(conn: &mut PgConnection) -> Result<Vec<CatalogTable>> {
    let tables = sqlx::query_as!(
        CatalogTable,
        r#"select quote_ident(c.relname) as "name!", string_agg(quote_ident(a.attname), ', ' order by a.attnum) as "columns!"
           from pg_class c join pg_namespace n on n.oid = c.relnamespace join pg_attribute a on a.attrelid = c.oid
           where n.nspname = current_schema() and c.relkind = 'r' and c.relname::text <> all ($1::text[] || $2::text)
             and a.attnum > 0 and not a.attisdropped and a.attgenerated = ''
           group by c.relname order by c.relname"#,
        &SHORT_LIVED.map(String::from),
        LEDGER
    );
    Ok(tables.fetch_all(conn).await?)
}

/// The last value of each sequence that has been used.
pub async fn sequences(conn: &mut PgConnection) -> Result<BTreeMap<String, i64>> {
    let used = sqlx::query!(
        r#"select sequencename::text as "name!", last_value as "last!" from pg_sequences
           where schemaname = current_schema() and last_value is not null"#
    );
    Ok(used.fetch_all(conn).await?.into_iter().map(|row| (row.name, row.last)).collect())
}

pub async fn lock(conn: &mut PgConnection, tables: &[CatalogTable], mode: &'static str) -> Result<()> {
    let names: Vec<&str> = tables.iter().map(|table| table.name.as_str()).collect();
    sqlx::raw_sql(AssertSqlSafe(format!("lock table {} in {mode} mode", names.join(", ")))).execute(conn).await?;
    Ok(())
}

/// A rule that must stand aside while tables load, with the statements that lift it and bring it back.
pub struct Rule {
    pub lift: String,
    pub restore: String,
}

/// The rules to lift: foreign keys, since tables refer to each other in circles, and triggers, whose effects are in
/// the backup already.
pub async fn rules(conn: &mut PgConnection) -> Result<Vec<Rule>> {
    let rules = sqlx::query_as!(
        Rule,
        r#"with ours as (select c.oid from pg_class c join pg_namespace n on n.oid = c.relnamespace
                         where n.nspname = current_schema() and c.relkind = 'r')
           select format('alter table %s drop constraint %I', conrelid::regclass, conname) as "lift!",
                  format('alter table %s add constraint %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
                    as "restore!"
           from pg_constraint where contype = 'f' and conrelid in (select oid from ours)
           union all
           select format('alter table %s disable trigger %I', tgrelid::regclass, tgname),
                  format('alter table %s enable trigger %I', tgrelid::regclass, tgname)
           from pg_trigger where not tgisinternal and tgenabled = 'O' and tgrelid in (select oid from ours)"#
    );
    Ok(rules.fetch_all(conn).await?)
}
