pragma journal_mode = wal;
pragma user_version = 0;
pragma application_id = 0;
begin;
CREATE TABLE process_notifications (
        id integer primary key, origin text not null, notifications text not null);
CREATE TABLE schema_migrations (
    version integer primary key, name text not null, applied_at text not null);
insert into schema_migrations values (1, 'create todos', '2026-12-29T02:58:07.092Z');
CREATE TABLE todos (
          id integer primary key autoincrement, title text not null, description text, due_date text, priority text not null, tags text,
          status text not null, created_at text not null, updated_at text not null, shelf text not null,
          title_key text not null, description_key text not null, due_order bigint not null,
          priority_order integer not null, origin text unique);
insert into todos values (1, 'Call Frau Müller', NULL, '2020-03-01', 'high', '["home","büro"]', 'active', '2026-12-29T02:58:07.101Z', '2026-12-29T02:58:07.101Z', 'active', 'call frau müller', '', 1583103599999, 1, NULL);
insert into todos values (2, '寿司を買う 🍣', 'Two lines:
"quoted", it''s 100% \ fine', '2099-07-01T07:30:00.000Z', 'medium', NULL, 'active', '2026-12-29T02:58:07.195Z', '2026-12-29T02:58:07.195Z', 'active', '寿司を買う 🍣', 'two lines:
"quoted", it''s 100% \ fine', 4086574200000, 2, NULL);
insert into todos values (3, 'ärger with the boiler', NULL, NULL, 'low', '["home","a,b"]', 'active', '2026-12-29T02:58:07.224Z', '2026-12-29T02:58:07.224Z', 'active', 'ärger with the boiler', '', 9007199254740991, 3, NULL);
insert into todos values (4, 'Book the ferry', NULL, '2099-01-15T23:00:00.000Z', 'medium', '["travel"]', 'completed', '2026-12-29T02:58:07.259Z', '2026-12-29T02:58:07.357Z', 'completed', 'book the ferry', '', 4072201200000, 2, NULL);
insert into todos values (5, 'Renew the mooring', 'Ask Müller first', '2020-06-01T12:00:00.000Z', 'medium', NULL, 'archived', '2026-12-29T02:58:07.272Z', '2026-12-29T02:58:07.400Z', 'archived', 'renew the mooring', 'ask müller first', 1591012800000, 2, NULL);
insert into todos values (6, 'Zip the sail bag', NULL, NULL, 'high', NULL, 'active', '2026-12-29T02:58:07.287Z', '2026-12-29T02:58:07.287Z', 'active', 'zip the sail bag', '', 9007199254740991, 1, NULL);
insert into todos values (7, 'Completed, then deleted', NULL, '2019-12-31', 'medium', '["home"]', 'completed', '2026-12-29T02:58:07.301Z', '2026-12-29T02:58:07.415Z', 'deleted', 'completed, then deleted', '', 1577833199999, 2, NULL);
insert into todos values (8, 'Spare one', NULL, NULL, 'medium', NULL, 'active', '2026-12-29T02:58:07.314Z', '2026-12-29T02:58:08.681Z', 'deleted', 'spare one', '', 9007199254740991, 2, NULL);
insert into todos values (9, 'Spare two', NULL, NULL, 'medium', NULL, 'active', '2026-12-29T02:58:07.323Z', '2026-12-29T02:58:08.681Z', 'deleted', 'spare two', '', 9007199254740991, 2, NULL);
insert into todos values (10, 'Spare three', NULL, NULL, 'medium', NULL, 'active', '2026-12-29T02:58:07.341Z', '2026-12-29T02:58:08.681Z', 'deleted', 'spare three', '', 9007199254740991, 2, NULL);
insert into todos values (11, 'Imported', 'From another list', NULL, 'low', '["old"]', 'active', '2018-01-01T00:00:00.000Z', '2018-02-01T00:00:00.000Z', 'active', 'imported', 'from another list', 9007199254740991, 3, '7 2018-01-01T00:00:00.000Z');
insert into todos values (12, 'Café für später', NULL, NULL, 'medium', '["chat"]', 'active', '2026-12-29T02:58:08.491Z', '2026-12-29T02:58:08.491Z', 'active', 'café für später', '', 9007199254740991, 2, NULL);
CREATE TABLE todo_tags (tag text not null, todo_id bigint not null references todos, primary key (tag, todo_id));
insert into todo_tags values ('home', 1);
insert into todo_tags values ('büro', 1);
insert into todo_tags values ('home', 3);
insert into todo_tags values ('a,b', 3);
insert into todo_tags values ('travel', 4);
insert into todo_tags values ('home', 7);
insert into todo_tags values ('old', 11);
insert into todo_tags values ('chat', 12);
CREATE TABLE todo_counts (shelf text not null, priority text not null, count bigint not null, primary key (shelf, priority));
insert into todo_counts values ('active', 'high', 2);
insert into todo_counts values ('active', 'medium', 2);
insert into todo_counts values ('active', 'low', 2);
insert into todo_counts values ('completed', 'medium', 1);
insert into todo_counts values ('archived', 'medium', 1);
insert into todo_counts values ('deleted', 'medium', 4);
delete from sqlite_sequence;
insert into sqlite_sequence values ('todos', 12);
CREATE INDEX todos_by_due on todos (shelf, due_order, id);
CREATE INDEX todos_by_priority on todos (shelf, priority_order, due_order, id);
CREATE INDEX todos_by_creation on todos (shelf, created_at, id);
CREATE INDEX todos_by_update on todos (shelf, updated_at, id);
CREATE INDEX todos_by_title on todos (shelf, title_key, id);
CREATE INDEX all_todos_by_due on todos (due_order, id);
CREATE INDEX tags_of_todo on todo_tags (todo_id);
commit;
