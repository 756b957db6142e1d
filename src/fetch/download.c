#include "fetch/download.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "fetch/http.h"
#include "fetch/mirror.h"
#include "fetch/source_cache.h"

static const double PROGRESS_INTERVAL_S = 0.1;

typedef struct {
    const char *name;
    Url url;
    MirrorDirectory *directory; /* NULL for a remote mirror */
    bool down;                  /* unusable, and the user has been told */
} MirrorState;

typedef struct {
    Arena *arena;
    const Fetcher *fetcher;
    VEC(MirrorState) mirrors;
    Http *http; /* opened by the first request */
    size_t running;
} Downloads;

/* One place to try. */
typedef struct {
    enum { PLACE_FILE, PLACE_SEARCH, PLACE_HTTP } kind;
    const char *address;
    MirrorState *mirror; /* NULL for upstream */
} Place;

typedef struct {
    Downloads *all;
    Fetched *item;
    Url upstream;
    VEC(Place) places;
    size_t current; /* index into `places` */
    Partial partial;
    HttpRequest request;
    Err refusal; /* the last failure other than "not found" */
    bool announced, restarted;
    double last_event;
    uint64_t size;
} Download;

static const char *place_text(const Download *download)
{
    return url_redact(download->all->arena, download->places.items[download->current].address);
}

static void emit(const Download *download, FetchStage stage, const char *from, uint64_t total)
{
    const Fetcher *fetcher = download->all->fetcher;
    FetchEvent event = {stage, download->item->source, from, download->size, total};
    if (fetcher->on_event)
        fetcher->on_event(fetcher->context, &event);
}

static void announce(Download *download, const char *from, uint64_t total)
{
    if (!download->announced)
        emit(download, FETCH_STARTED, from, total);
    download->announced = true;
}

static void on_progress(HttpRequest *request, uint64_t done, uint64_t total)
{
    Download *download = request->context;
    double now = clock_seconds();
    if (now - download->last_event < PROGRESS_INTERVAL_S)
        return;
    const char *from = place_text(download);
    announce(download, from, total);
    download->last_event = now;
    download->size = done;
    emit(download, FETCH_PROGRESS, from, total);
}

static bool admit(Download *download, const char *from, Err *err)
{
    Fetched *item = download->item;
    struct stat info;
    if (!partial_admit(download->all->arena, download->all->fetcher, item->source,
                       &download->partial, &item->path, err))
        return false;
    uint64_t size = stat(item->path, &info) == 0 ? (uint64_t)info.st_size : 0;
    announce(download, from, size);
    download->size = size;
    emit(download, FETCH_FINISHED, from, size);
    return true;
}

static bool take_file(Download *download, const char *path, Err *err)
{
    return partial_fill(&download->partial, path, err) && admit(download, path, err);
}

/* Notes why the current place failed. */
static void refuse(Download *download, Err *err)
{
    const char *from = place_text(download);
    const Place *place = &download->places.items[download->current];
    if (place->kind == PLACE_HTTP || !strstr(err->message, place->address))
        err_record_context(err, "%s", from);
    /* Only the last failure becomes the error. */
    if (download->refusal.kind)
        warning(download->all->fetcher->notices, "%s", download->refusal.message);
    download->refusal = *err;
}

static void search_directory(Download *download, MirrorDirectory *directory)
{
    Strs paths = mirror_directory_search(directory, download->item->source);
    vec_each (path, &paths) {
        Err err = err_new(download->all->arena);
        if (take_file(download, *path, &err))
            return;
        if (err.system_error || download->item->source->sha256.len)
            warning(download->all->fetcher->notices, "%s: %s", *path, err.message);
    }
}

static bool start_request(Download *download, const Place *place, Err *err)
{
    Downloads *all = download->all;
    const Fetcher *fetcher = all->fetcher;
    if (!all->http && !http_open(all->arena, fetcher->config, fetcher->notices, &all->http, err))
        return false;
    download->request = (HttpRequest){
        .url = place->address,
        .local_only = !place->mirror && fetcher->config->offline,
        .has_checksum = true,
        .fd = download->partial.fd,
        .max_size = DOWNLOAD_MAX_SIZE,
        .on_progress = on_progress,
        .context = download,
    };
    http_start(all->http, &download->request);
    all->running++;
    return true;
}

static void give_up(Download *download)
{
    const Url *upstream = &download->upstream;
    Err *err = &download->item->err;
    bool supported = url_is_file(upstream) || url_is_downloadable(upstream);
    bool barred = download->all->fetcher->config->offline && !url_is_local(upstream);
    if (download->refusal.kind)
        *err = download->refusal;
    else if (!supported)
        err_record(err, ERR_USAGE, (Loc){0}, "the URL %s is not http, https, ftp or file",
                   upstream->shown);
    else
        err_record(err, ERR_FAILED, (Loc){0},
                   "no mirror has it, and %s cannot be contacted in offline mode", upstream->shown);
    if (!err->hint || (barred && !err->system_error))
        err_record_hint(err,
                        "get %s some other way, put it in a directory, and run "
                        "`hpcpkg mirror add NAME DIRECTORY`",
                        upstream->shown);
}

/* Tries places until one has delivered, one is busy with a request, or there are no more. */
static void advance(Download *download)
{
    for (; !download->item->path && download->current < download->places.len; download->current++) {
        const Place *place = &download->places.items[download->current];
        Err err = err_new(download->all->arena);
        if (place->mirror && place->mirror->down)
            continue;
        if (place->kind == PLACE_HTTP && start_request(download, place, &err))
            return;
        if (place->kind == PLACE_SEARCH && place->mirror)
            search_directory(download, place->mirror->directory);
        else if (err.kind || !take_file(download, place->address, &err))
            refuse(download, &err);
    }
    if (!download->item->path)
        give_up(download);
    else if (download->refusal.kind)
        warning(download->all->fetcher->notices, "%s", download->refusal.message);
    partial_close(&download->partial);
}

static void pass_over(const Downloads *all, MirrorState *mirror, const char *why)
{
    if (!mirror->down)
        warning(all->fetcher->notices, "skipping the mirror %s (%s): %s", mirror->name,
                mirror->url.shown, why);
    mirror->down = true;
}

static void request_over(Download *download)
{
    HttpRequest *request = &download->request;
    MirrorState *mirror = download->places.items[download->current].mirror;
    Err *err = &request->err;
    download->all->running--;
    bool absent = mirror_lacks_file(request->status);
    bool wrong = !err->kind && !admit(download, place_text(download), err);
    /* The pieces of a resumed download may be of two different files. */
    bool again = wrong && request->resumed && !download->restarted;
    download->restarted |= again;
    if (mirror && !request->status)
        pass_over(download->all, mirror, err->message);
    else if (err->kind && !again && !(mirror && absent))
        refuse(download, err);
    download->current += !again;
    advance(download);
}

static void plan_mirror(Download *download, MirrorState *mirror)
{
    Arena *arena = download->all->arena;
    const Source *source = download->item->source;
    if (mirror->directory && !file_is_dir(mirror->url.path)) {
        pass_over(download->all, mirror, "there is no such directory");
    } else if (mirror->directory) {
        Strs paths = mirror_directory_named(mirror->directory, source, &download->upstream);
        vec_each (path, &paths)
            vec_push(arena, &download->places, (Place){PLACE_FILE, *path, mirror});
        vec_push(arena, &download->places, (Place){PLACE_SEARCH, mirror->url.path, mirror});
    } else {
        Strs paths = mirror_layout(arena, source, &download->upstream);
        vec_each (path, &paths)
            vec_push(arena, &download->places,
                     (Place){PLACE_HTTP, url_join(arena, &mirror->url, *path), mirror});
    }
}

static void plan_upstream(Download *download, const Url *url)
{
    const Downloads *all = download->all;
    if (url_is_file(url))
        vec_push(all->arena, &download->places, (Place){PLACE_FILE, url->path, NULL});
    else if (url_is_downloadable(url) && (!all->fetcher->config->offline || url_is_local(url)))
        vec_push(all->arena, &download->places, (Place){PLACE_HTTP, url->text, NULL});
}

static bool check_hashes(const Source *source, Err *err)
{
    Strs hashes = {0};
    vec_extend(err->arena, &hashes, &source->sha256);
    if (source->tree)
        vec_push(err->arena, &hashes, source->tree);
    vec_each (hash, &hashes)
        if (!hash_is_hex(*hash, 64, 64))
            return err_usage(err, "the checksum '%s' is not 64 lower-case hex digits", *hash);
    return hashes.len || source->sha2 || err_usage(err, "the recipe gives no checksum");
}

static void begin(Downloads *all, Fetched *item)
{
    Arena *arena = all->arena;
    Download *download = arena_make(arena, Download);
    *download = (Download){.all = all, .item = item};
    if (!check_hashes(item->source, &item->err) ||
        !url_parse(arena, item->source->url, &download->upstream, &item->err))
        return;
    item->path = source_cache_find(arena, all->fetcher, item->source);
    if (item->path ||
        !partial_open(arena, all->fetcher, item->source, &download->partial, &item->err))
        return;

    vec_each (mirror, &all->mirrors)
        plan_mirror(download, mirror);
    plan_upstream(download, &download->upstream);
    vec_each (text, &item->source->other_urls) {
        Err ignored = err_new(arena);
        Url other;
        if (url_parse(arena, *text, &other, &ignored))
            plan_upstream(download, &other);
    }
    advance(download);
}

/* Mirrors of other schemes hold only binaries. */
static void open_mirrors(Downloads *all)
{
    vec_each (configured, &all->fetcher->config->mirrors) {
        MirrorState mirror = {.name = configured->name};
        Err err = err_new(all->arena);
        if (!url_parse(all->arena, configured->url, &mirror.url, &err))
            pass_over(all, &mirror, err.message);
        else if (url_is_file(&mirror.url))
            mirror.directory = mirror_directory_new(all->arena, all->fetcher, mirror.url.path);
        if (!mirror.down && (mirror.directory || url_is_http(&mirror.url)))
            vec_push(all->arena, &all->mirrors, mirror);
    }
}

static void wait_until_running(Downloads *all, size_t most)
{
    while (all->running > most)
        request_over(http_next(all->http)->context);
}

void download_all(Arena *arena, const Fetcher *fetcher, Fetched **items, size_t count)
{
    Downloads all = {.arena = arena, .fetcher = fetcher};
    if (count)
        open_mirrors(&all);
    /* A file that is asked for twice waits until the cache has it. */
    Map asked = {0};
    VEC(Fetched *) repeats = {0};
    for (size_t i = 0; i < count; i++) {
        const Source *source = items[i]->source;
        const char *key = source_other_hash(source);
        key = key ? key : strs_join(arena, source->sha256, " ");
        if (map_find(&asked, key)) {
            vec_push(arena, &repeats, items[i]);
            continue;
        }
        map_put(arena, &asked, key, NULL);
        wait_until_running(&all, DOWNLOAD_AT_ONCE - 1);
        begin(&all, items[i]);
    }
    vec_each (item, &repeats) {
        wait_until_running(&all, 0);
        begin(&all, *item);
    }
    wait_until_running(&all, 0);
    http_close(all.http);
}
