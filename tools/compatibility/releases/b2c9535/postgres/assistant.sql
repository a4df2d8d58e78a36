SELECT pg_catalog.set_config('search_path', '', false);
CREATE SCHEMA quarterdeck_assistant;
CREATE TABLE quarterdeck_assistant.items (
    "position" bigint NOT NULL,
    thread_id text NOT NULL,
    item text NOT NULL
);
ALTER TABLE quarterdeck_assistant.items ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME quarterdeck_assistant.items_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE quarterdeck_assistant.schema_migrations (
    version integer NOT NULL,
    name text NOT NULL,
    applied_at text NOT NULL
);
CREATE TABLE quarterdeck_assistant.threads (
    id text NOT NULL,
    title text NOT NULL,
    created_at text NOT NULL,
    updated_at text NOT NULL
);
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (1, 'tools', '{"id":"item_d8af2600-181b-40fb-8e95-46c4524b9107","created_at":"2026-12-29T02:58:34.414Z","type":"user","text":"[[\"create_todo\",{\"title\":\"Café für später\",\"tags\":[\"chat\"]}],[\"update_todo\",{\"id\":999,\"title\":\"Missing\"}]]"}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (2, 'tools', '{"id":"item_d8af2600-181b-40fb-8e95-46c4524b9107_answer","created_at":"2026-12-29T02:58:34.596Z","type":"assistant","text":"One moment."}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (3, 'tools', '{"id":"item_41a593e8-5164-4f69-9b50-7c33e4c68f46","created_at":"2026-12-29T02:58:34.754Z","type":"tool","call":{"call_id":"call_a9b41233c02642798bc2930035c7eb90","server":"todo-mcp","tool_name":"create_todo","arguments":{"title":"Café für später","tags":["chat"],"time_zone":"Europe/Berlin"},"status":"completed","result":"Added todo 12 \"Café für später\"."},"replay":{"call":{"id":"call_a9b41233c02642798bc2930035c7eb90","name":"create_todo","arguments":"{\"title\":\"Café für später\",\"tags\":[\"chat\"]}","extra_content":{"google":{"thought_signature":"c2lnbmVk"}}},"output":"Added todo 12 \"Café für später\".\ntodo:\n  id: 12\n  title: Café für später\n  description: -\n  due_date: -\n  overdue: false\n  priority: medium\n  tags:\n  chat\n  status: active\n  created_at: 2026-12-29T02:58:34.676Z\n  updated_at: 2026-12-29T02:58:34.676Z","step":"call_a9b41233c02642798bc2930035c7eb90"}}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (4, 'tools', '{"id":"item_f60f7d43-ac1d-4a6a-9586-2c5212642a89","created_at":"2026-12-29T02:58:34.802Z","type":"tool","call":{"call_id":"call_2cb9e39196c147c39ba4cdacfe86479d","server":"todo-mcp","tool_name":"update_todo","arguments":{"id":999,"title":"Missing","time_zone":"Europe/Berlin"},"status":"failed","result":"No todo has the id 999. Nothing was changed."},"replay":{"call":{"id":"call_2cb9e39196c147c39ba4cdacfe86479d","name":"update_todo","arguments":"{\"id\":999,\"title\":\"Missing\"}"},"output":"Error (not_found): No todo has the id 999. Nothing was changed.\nNext: list_todos and search_todos give the ids.","step":"call_a9b41233c02642798bc2930035c7eb90"}}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (5, 'tools', '{"id":"item_44fbe8be-1818-4365-ab7c-41d8be80dd93","created_at":"2026-12-29T02:58:34.869Z","type":"assistant","text":"That is done."}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (6, 'tools', '{"id":"item_f522c61d-16c1-4aa9-8a1d-ca65893ba5aa","created_at":"2026-12-29T02:58:34.958Z","type":"user","text":"Danke schön, 谢谢 👍"}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (7, 'tools', '{"id":"item_f522c61d-16c1-4aa9-8a1d-ca65893ba5aa_answer","created_at":"2026-12-29T02:58:35.019Z","type":"assistant","text":"You said: Danke schön, 谢谢 👍"}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (8, 'approvals', '{"id":"item_5a147c7e-7bfb-42b0-8e2c-1c42a1b06a81","created_at":"2026-12-29T02:58:35.058Z","type":"user","text":"[[\"delete_todo\",{\"ids\":[8,9,10]}]]"}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (9, 'approvals', '{"id":"item_5a147c7e-7bfb-42b0-8e2c-1c42a1b06a81_answer","created_at":"2026-12-29T02:58:35.080Z","type":"assistant","text":"One moment."}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (10, 'approvals', '{"id":"item_2ea2a96f-5043-46eb-93c4-30a7500a528e","created_at":"2026-12-29T02:58:35.137Z","type":"tool","call":{"call_id":"call_eb1908b4d56f4591b0756495b2f997da","server":"todo-mcp","tool_name":"delete_todo","arguments":{"ids":[8,9,10]},"status":"failed","result":"The person declined this, so nothing was done."},"replay":{"call":{"id":"call_eb1908b4d56f4591b0756495b2f997da","name":"delete_todo","arguments":"{\"ids\":[8,9,10]}","extra_content":{"google":{"thought_signature":"c2lnbmVk"}}},"output":"Error (forbidden): The person declined this, so nothing was done.\nNext: Tell them so, and do not try another way.","step":"call_eb1908b4d56f4591b0756495b2f997da"}}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (11, 'approvals', '{"id":"item_8383bc73-0137-4086-be1f-4d43fd712ae7","created_at":"2026-12-29T02:58:35.182Z","type":"assistant","text":"That is done."}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (12, 'approvals', '{"id":"item_06c44160-309a-44be-8d93-bf8312be5979","created_at":"2026-12-29T02:58:35.207Z","type":"user","text":"[[\"delete_todo\",{\"ids\":[8,9,10]}]]"}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (13, 'approvals', '{"id":"item_06c44160-309a-44be-8d93-bf8312be5979_answer","created_at":"2026-12-29T02:58:35.236Z","type":"assistant","text":"One moment."}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (14, 'approvals', '{"id":"item_6019961a-908a-4aa1-ae30-d9373b3adcb0","created_at":"2026-12-29T02:58:35.313Z","type":"tool","call":{"call_id":"call_14932d2ded3a4a6b9e2856149bf0e31d","server":"todo-mcp","tool_name":"delete_todo","arguments":{"ids":[8,9,10]},"status":"completed","result":"Deleted 3 todos. restore_todo undoes it."},"replay":{"call":{"id":"call_14932d2ded3a4a6b9e2856149bf0e31d","name":"delete_todo","arguments":"{\"ids\":[8,9,10]}","extra_content":{"google":{"thought_signature":"c2lnbmVk"}}},"output":"Deleted 3 todos. restore_todo undoes it.\nresults:\nname | success | status | message | id\n8 | true | ok | Deleted todo 8 \"Spare one\". | 8\n9 | true | ok | Deleted todo 9 \"Spare two\". | 9\n10 | true | ok | Deleted todo 10 \"Spare three\". | 10","step":"call_14932d2ded3a4a6b9e2856149bf0e31d"}}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (15, 'approvals', '{"id":"item_fd0f50e9-83d7-4fac-9aac-1e869c06045f","created_at":"2026-12-29T02:58:35.332Z","type":"assistant","text":"That is done."}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (16, 'failure', '{"id":"item_b0ad4dc7-6483-4d86-b241-b14dcaa0aecf","created_at":"2026-12-29T02:58:35.355Z","type":"user","text":"fail"}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (17, 'failure', '{"id":"item_57688873-c37f-460e-abf9-f92c49196b34","created_at":"2026-12-29T02:58:35.378Z","type":"error","error":{"error_type":"gemini_api_error","message":"Gemini answered 400: The scripted model refused.","recoverable":false}}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (18, 'thread_69de8518-0877-42cf-b47d-92781fe0d660', '{"id":"item_ea53a796-2862-4fbf-8168-ffa82d99c209","created_at":"2026-12-29T02:58:35.395Z","type":"user","text":"Begun in ChatKit"}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (19, 'thread_69de8518-0877-42cf-b47d-92781fe0d660', '{"id":"item_ea53a796-2862-4fbf-8168-ffa82d99c209_answer","created_at":"2026-12-29T02:58:35.420Z","type":"assistant","text":"You said: Begun in ChatKit"}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (20, 'unanswered', '{"id":"item_a877292d-ddae-48a8-87f7-fdfacd88b7f0","created_at":"2026-12-29T02:58:35.438Z","type":"user","text":"[[\"delete_todo\",{\"ids\":[1,2,3]}]]"}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (21, 'unanswered', '{"id":"item_a877292d-ddae-48a8-87f7-fdfacd88b7f0_answer","created_at":"2026-12-29T02:58:35.450Z","type":"assistant","text":"One moment."}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (22, 'unanswered', '{"id":"item_293d687e-b312-415f-b7ea-bc00bcd41443","created_at":"2026-12-29T02:58:35.479Z","type":"tool","call":{"call_id":"call_d17200ac8bfb4699a7c1e6997c3d6128","server":"todo-mcp","tool_name":"delete_todo","arguments":{"ids":[1,2,3]},"status":"failed","result":"The turn ended before this call was made, so nothing was done."},"replay":{"call":{"id":"call_d17200ac8bfb4699a7c1e6997c3d6128","name":"delete_todo","arguments":"{\"ids\":[1,2,3]}","extra_content":{"google":{"thought_signature":"c2lnbmVk"}}},"output":"The turn ended before this call was made, so nothing was done.","step":"call_d17200ac8bfb4699a7c1e6997c3d6128"}}');
INSERT INTO quarterdeck_assistant.items OVERRIDING SYSTEM VALUE VALUES (23, 'unanswered', '{"id":"item_9110ae9e-f240-43cd-a45d-da11ad85b654","created_at":"2026-12-29T02:58:35.479Z","type":"error","error":{"error_type":"timeout","message":"The assistant is shutting down.","recoverable":true}}');
INSERT INTO quarterdeck_assistant.schema_migrations VALUES (1, 'create threads', '2026-12-29T02:58:34.329Z');
INSERT INTO quarterdeck_assistant.threads VALUES ('tools', '[["create_todo",{"title":"Café für später","tags":["chat"]}],["update_todo",{"i…', '2026-12-29T02:58:34.418Z', '2026-12-29T02:58:35.032Z');
INSERT INTO quarterdeck_assistant.threads VALUES ('approvals', '[["delete_todo",{"ids":[8,9,10]}]]', '2026-12-29T02:58:35.058Z', '2026-12-29T02:58:35.337Z');
INSERT INTO quarterdeck_assistant.threads VALUES ('failure', 'fail', '2026-12-29T02:58:35.355Z', '2026-12-29T02:58:35.378Z');
INSERT INTO quarterdeck_assistant.threads VALUES ('thread_69de8518-0877-42cf-b47d-92781fe0d660', 'Begun in ChatKit', '2026-12-29T02:58:35.396Z', '2026-12-29T02:58:35.425Z');
INSERT INTO quarterdeck_assistant.threads VALUES ('unanswered', '[["delete_todo",{"ids":[1,2,3]}]]', '2026-12-29T02:58:35.439Z', '2026-12-29T02:58:35.488Z');
SELECT pg_catalog.setval('quarterdeck_assistant.items_position_seq', 23, true);
ALTER TABLE ONLY quarterdeck_assistant.items
    ADD CONSTRAINT items_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY quarterdeck_assistant.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY quarterdeck_assistant.threads
    ADD CONSTRAINT threads_pkey PRIMARY KEY (id);
CREATE INDEX items_of_thread ON quarterdeck_assistant.items USING btree (thread_id, "position");
CREATE INDEX threads_by_update ON quarterdeck_assistant.threads USING btree (updated_at, id);
ALTER TABLE ONLY quarterdeck_assistant.items
    ADD CONSTRAINT items_thread_id_fkey FOREIGN KEY (thread_id) REFERENCES quarterdeck_assistant.threads(id) ON DELETE CASCADE;
