#include "fetch/http.h"

#include "base/file.h"
#include "base/process.h"
#include "base/release.h"
#include "fetch/libcurl.h"
#include "fetch/network.h"
#include "host/system.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

enum { STALL_FACTOR = 6, LONGEST_RETRY_AFTER_S = 60, POLL_MS = 100 };
/* A certificate that fails to verify. libcurl 7.62 merged these codes and moved their names. */
enum { CODE_WRONG_HOST_NAME = 51, CODE_UNTRUSTED_CERTIFICATE = 60 };
static const double FIRST_RETRY_DELAY_S = 0.2;

/* One exchange with a server. */
typedef struct {
    CURL *easy; /* NULL until it is sent */
    struct curl_slist *headers;
    uint64_t size;  /* of the request's file so far */
    uint64_t total; /* its final size; 0 if unknown */
    uint64_t sent;  /* of the request's body_fd */
    bool body_began, bad_range;
    Buf text;
    char problem[CURL_ERROR_SIZE];
} Attempt;

/* A request in progress, across all of its attempts. */
typedef struct Transfer {
    struct Transfer *next;
    Http *http;
    HttpRequest *request;
    Url origin, url; /* as asked for, and after redirects */
    Attempt attempt;
    double not_before;
    int redirects, tries;
    uint64_t most_received;
    bool answered, over;
} Transfer;

struct Http {
    Arena *arena;
    const Config *config;
    const Notices *notices;
    CURLM *multi;
    Transfer *transfers;
};

static bool is_success(long status)
{
    return status >= 200 && status < 300;
}

static bool is_ftp(const Transfer *transfer)
{
    return str_eq(transfer->url.scheme, "ftp");
}

/* Whether the body that is arriving is the file itself. FTP announces it with a status of 1xx. */
static bool is_delivering(const Transfer *transfer)
{
    long status = transfer->request->status;
    return is_success(status) || (is_ftp(transfer) && status < 200);
}

static size_t on_header(char *data, size_t size, size_t count, void *context)
{
    Transfer *transfer = context;
    HttpRequest *request = transfer->request;
    Arena *arena = transfer->http->arena;
    char *line = str_slice(arena, data, size * count);
    char *colon = strchr(line, ':');
    if (str_starts(line, "HTTP/")) {
        request->response = (Map){0};
    } else if (colon) {
        *colon = '\0';
        for (char *c = line; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        map_put(arena, &request->response, line, str_trim(arena, colon + 1));
    }
    return size * count;
}

static bool restart_file(Transfer *transfer)
{
    HttpRequest *request = transfer->request;
    transfer->attempt.size = 0;
    request->resumed = false;
    return (ftruncate(request->fd, 0) == 0 && lseek(request->fd, 0, SEEK_SET) == 0) ||
           err_system(&request->err, "cannot save the download");
}

/* A server may answer a request for the rest of a file with all of it. */
static bool begin_file_body(Transfer *transfer)
{
    HttpRequest *request = transfer->request;
    Attempt *attempt = &transfer->attempt;
    attempt->body_began = true;
    if (request->status == 206) {
        const char *range = map_get(&request->response, "content-range");
        const char *expected = str_fmt(transfer->http->arena, "bytes %" PRIu64 "-", attempt->size);
        attempt->bad_range = !range || !str_starts(range, expected);
        if (attempt->bad_range)
            return false;
        request->resumed = true;
    } else if (!restart_file(transfer)) {
        return false;
    }
    curl_off_t length = -1;
    libcurl.easy_getinfo(attempt->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    attempt->total = length > 0 ? attempt->size + (uint64_t)length : 0;
    return true;
}

static bool too_large(HttpRequest *request, uint64_t limit)
{
    return err_fail(&request->err, "the response is larger than the limit of %s",
                    str_from_size(request->err.arena, limit));
}

static bool receive(Transfer *transfer, const char *data, size_t size)
{
    HttpRequest *request = transfer->request;
    Attempt *attempt = &transfer->attempt;
    if (!request->fd || !is_delivering(transfer)) {
        buf_add_bytes(&attempt->text, data, size);
        return attempt->text.len <= HTTP_MAX_TEXT || too_large(request, HTTP_MAX_TEXT);
    }
    if (!attempt->body_began && !begin_file_body(transfer))
        return false;
    attempt->size += size;
    uint64_t expected = attempt->total > attempt->size ? attempt->total : attempt->size;
    if (request->max_size && expected > request->max_size)
        return too_large(request, request->max_size);
    if (!fd_write_all(request->fd, data, size))
        return err_system(&request->err, "cannot save the download");
    if (request->on_progress)
        request->on_progress(request, attempt->size, attempt->total);
    return true;
}

static size_t on_body(char *data, size_t size, size_t count, void *context)
{
    Transfer *transfer = context;
    libcurl.easy_getinfo(transfer->attempt.easy, CURLINFO_RESPONSE_CODE,
                         &transfer->request->status);
    return receive(transfer, data, size * count) ? size * count : 0;
}

static size_t on_upload(char *data, size_t size, size_t count, void *context)
{
    Transfer *transfer = context;
    HttpRequest *request = transfer->request;
    uint64_t left = request->body_size - transfer->attempt.sent;
    size_t wanted = left < size * count ? left : size * count;
    ssize_t got =
        TEMP_FAILURE_RETRY(pread(request->body_fd, data, wanted, (off_t)transfer->attempt.sent));
    if (got < 0 || (wanted && !got)) {
        err_record(&request->err, ERR_FAILED, (Loc){0}, "cannot read the file to upload");
        return CURL_READFUNC_ABORT;
    }
    transfer->attempt.sent += (uint64_t)got;
    return (size_t)got;
}

/* libcurl starts again if it finds that a kept connection has closed. */
static int on_rewind(void *context, curl_off_t offset, int origin)
{
    ((Transfer *)context)->attempt.sent = (uint64_t)offset;
    return origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
}

static void check_option(const Transfer *transfer, const char *name, CURLcode code)
{
    Err *err = &transfer->request->err;
    if (code != CURLE_OK && !err->kind)
        err_record(err, ERR_FAILED, (Loc){0}, "this system's libcurl refuses the option %s: %s",
                   name, libcurl.easy_strerror(code));
}

/* Sets an option of the attempt. A failure becomes the request's error, and nothing is sent. */
#define SET(transfer, option, value) \
    check_option(transfer, #option, libcurl.easy_setopt((transfer)->attempt.easy, option, value))

static void set_upload(Transfer *transfer)
{
    SET(transfer, CURLOPT_UPLOAD, 1L);
    SET(transfer, CURLOPT_INFILESIZE_LARGE, (curl_off_t)transfer->request->body_size);
    SET(transfer, CURLOPT_READFUNCTION, on_upload);
    SET(transfer, CURLOPT_READDATA, transfer);
    SET(transfer, CURLOPT_SEEKFUNCTION, on_rewind);
    SET(transfer, CURLOPT_SEEKDATA, transfer);
}

static void set_certificates(Transfer *transfer, const char *path, bool also_for_proxy)
{
    if (file_is_dir(path)) {
        SET(transfer, CURLOPT_CAPATH, path);
        if (also_for_proxy)
            SET(transfer, CURLOPT_PROXY_CAPATH, path);
    } else {
        SET(transfer, CURLOPT_CAINFO, path);
        if (also_for_proxy)
            SET(transfer, CURLOPT_PROXY_CAINFO, path);
    }
}

/* Replaces the bundle that is compiled into a libcurl from elsewhere. */
static void trust_system(Transfer *transfer, bool also_for_proxy)
{
    const char *path = system_certificates(transfer->http->arena, "/");
    SET(transfer, CURLOPT_CAINFO, (char *)NULL);
    SET(transfer, CURLOPT_PROXY_CAINFO, (char *)NULL);
    if (file_exists(path))
        set_certificates(transfer, path, also_for_proxy);
}

static void set_connection(Transfer *transfer)
{
    const Config *config = transfer->http->config;
    SET(transfer, CURLOPT_URL, transfer->url.text);
    SET(transfer, CURLOPT_CONNECTTIMEOUT, config->connect_timeout);
    SET(transfer, CURLOPT_LOW_SPEED_LIMIT, 1L);
    SET(transfer, CURLOPT_LOW_SPEED_TIME, config->connect_timeout * STALL_FACTOR);
    const char *proxy =
        network_proxy(transfer->http->arena, config, &transfer->url, transfer->request->local_only);
    SET(transfer, CURLOPT_PROXY, proxy);
    if (HPCPKG_CONDA_LIBRARIES)
        trust_system(transfer, str_starts(proxy, "https://"));
    const char *certificates = network_certificates(config);
    if (certificates)
        set_certificates(transfer, certificates, str_starts(proxy, "https://"));
    /* Otherwise the server may name any machine for the data connection. */
    if (is_ftp(transfer))
        SET(transfer, CURLOPT_FTP_SKIP_PASV_IP, 1L);
}

/* Each attempt is signed anew, since a signature holds the time and the path. */
static void set_headers(Transfer *transfer)
{
    HttpRequest *request = transfer->request;
    Attempt *attempt = &transfer->attempt;
    Arena *arena = transfer->http->arena;
    Strs headers = {0};
    vec_extend(arena, &headers, &request->headers);
    if (request->authorization && !request->left_origin)
        vec_push(arena, &headers, str_fmt(arena, "Authorization: %s", request->authorization));
    if (request->sigv4 && !request->left_origin) {
        SigV4Request message = {request->method ? request->method : "GET", &transfer->url,
                                request->body, time(NULL)};
        SET(transfer, CURLOPT_PATH_AS_IS, 1L);
        if (!sigv4_sign(arena, request->sigv4, &message, &headers, &request->err))
            return;
    }
    vec_each (header, &headers) {
        struct curl_slist *longer = libcurl.slist_append(attempt->headers, *header);
        check_option(transfer, "CURLOPT_HTTPHEADER", longer ? CURLE_OK : CURLE_OUT_OF_MEMORY);
        attempt->headers = longer ? longer : attempt->headers;
    }
    SET(transfer, CURLOPT_HTTPHEADER, attempt->headers);
}

static void set_message(Transfer *transfer)
{
    const HttpRequest *request = transfer->request;
    Attempt *attempt = &transfer->attempt;
    Arena *arena = transfer->http->arena;
    SET(transfer, CURLOPT_USERAGENT, "hpcpkg");
    if (str_eq(request->method, "HEAD"))
        SET(transfer, CURLOPT_NOBODY, 1L);
    else
        SET(transfer, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->body.ptr) {
        SET(transfer, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len);
        SET(transfer, CURLOPT_POSTFIELDS, request->body.ptr);
    }
    if (request->body_fd)
        set_upload(transfer);
    if (attempt->size && !is_ftp(transfer))
        SET(transfer, CURLOPT_RANGE, str_fmt(arena, "%" PRIu64 "-", attempt->size));
}

static void attempt_release(Transfer *transfer)
{
    Attempt *attempt = &transfer->attempt;
    if (!attempt->easy)
        return;
    libcurl.multi_remove_handle(transfer->http->multi, attempt->easy);
    libcurl.easy_cleanup(attempt->easy);
    libcurl.slist_free_all(attempt->headers);
    attempt->easy = NULL;
}

static bool attempt_send(Transfer *transfer)
{
    HttpRequest *request = transfer->request;
    Attempt *attempt = &transfer->attempt;
    Arena *arena = transfer->http->arena;
    request->status = 0;
    request->response = (Map){0};
    request->left_origin = !url_same_origin(&transfer->origin, &transfer->url);
    request->err = err_new(arena);
    off_t size = request->fd ? lseek(request->fd, 0, SEEK_END) : 0;
    if (size < 0)
        return err_system(&request->err, "cannot save the download");
    CURL *easy = libcurl.easy_init();
    if (!easy)
        return err_fail(&request->err, "libcurl cannot start a request");
    *attempt = (Attempt){.easy = easy, .size = (uint64_t)size, .text = {.arena = arena}};
    set_connection(transfer);
    set_message(transfer);
    set_headers(transfer);
    SET(transfer, CURLOPT_ERRORBUFFER, attempt->problem);
    SET(transfer, CURLOPT_HEADERFUNCTION, on_header);
    SET(transfer, CURLOPT_HEADERDATA, transfer);
    SET(transfer, CURLOPT_WRITEFUNCTION, on_body);
    SET(transfer, CURLOPT_WRITEDATA, transfer);
    if (request->err.kind)
        return false;
    CURLMcode code = libcurl.multi_add_handle(transfer->http->multi, easy);
    return code == CURLM_OK || err_fail(&request->err, "%s", libcurl.multi_strerror(code));
}

/* Nothing secret goes out in the clear: not a login, and not the query that was sent over TLS,
 * which many servers repeat in a redirect. */
static bool leave_tls(const Transfer *transfer, Url *target, Err *err)
{
    if (!transfer->request->has_checksum) {
        err_record(err, ERR_FAILED, (Loc){0},
                   "redirected from https to %s, where the content could be changed on its way",
                   target->shown);
        return err_hint(err, "use a URL that stays on https");
    }
    const char *sent = transfer->origin.query;
    Strs parameters = str_split(err->arena, sent, '&');
    bool repeats_query = false;
    vec_each (parameter, &parameters)
        repeats_query |= strstr(target->query, *parameter) != NULL;
    return url_parse(err->arena,
                     repeats_query ? target->shown : url_without_login(err->arena, target), target,
                     err);
}

/* Redirects are followed here, not by libcurl, so that each target is checked before contact. */
static bool follow(Transfer *transfer, const char *location)
{
    Err *err = &transfer->request->err;
    Url target;
    if (++transfer->redirects > HTTP_MAX_REDIRECTS)
        return err_fail(err, "more than %d redirects", HTTP_MAX_REDIRECTS);
    if (!url_parse(err->arena, str_dup(err->arena, location), &target, err) ||
        !(transfer->request->has_checksum ? url_is_downloadable(&target) : url_is_http(&target)))
        return err_fail(err, "redirected to %s, which is not an HTTP URL", target.shown);
    if (transfer->request->local_only && !url_is_local(&target))
        return err_fail(err, "redirected to %s, which cannot be contacted in offline mode",
                        target.shown);
    if (str_eq(transfer->url.scheme, "https") && !str_eq(target.scheme, "https") &&
        !leave_tls(transfer, &target, err))
        return false;
    transfer->url = target;
    return true;
}

/* Records why the attempt failed, and returns whether a retry may succeed. */
static bool explain_break(Transfer *transfer, CURLcode code)
{
    const Attempt *attempt = &transfer->attempt;
    Err *err = &transfer->request->err;
    const char *problem = *attempt->problem ? attempt->problem : libcurl.easy_strerror(code);
    if (attempt->body_began && attempt->total)
        problem = str_fmt(err->arena, "incomplete download: the connection ended after %s of %s",
                          str_from_size(err->arena, attempt->size),
                          str_from_size(err->arena, attempt->total));
    else if (attempt->body_began)
        problem = str_fmt(err->arena, "incomplete download: %s", problem);
    /* libcurl quotes a proxy that it cannot parse, password and all. */
    const char *proxy = network_proxy(err->arena, transfer->http->config, &transfer->url, false);
    if (*proxy)
        problem = str_replace(err->arena, problem, proxy, url_redact(err->arena, proxy));
    err_record(err, ERR_FAILED, (Loc){0}, "%s", problem);

    if ((int)code == CODE_WRONG_HOST_NAME || (int)code == CODE_UNTRUSTED_CERTIFICATE ||
        code == CURLE_SSL_CACERT_BADFILE)
        return err_hint(err, "if your site has a CA of its own, name its certificate in "
                             "SSL_CERT_FILE or in `config: {ssl_certs: FILE}`");
    /* In FTP, a status of 5xx is final. */
    if (is_ftp(transfer) && transfer->request->status >= 500)
        return false;
    /* A server that cannot be reached at all is not worth the user's wait. */
    long sent = 0;
    libcurl.easy_getinfo(attempt->easy, CURLINFO_REQUEST_SIZE, &sent);
    return transfer->answered || sent > 0;
}

static bool explain_status(HttpRequest *request)
{
    long status = request->status;
    err_record(&request->err, ERR_FAILED, (Loc){0}, "HTTP status %ld", status);
    return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

static bool schedule_retry(Transfer *transfer)
{
    HttpRequest *request = transfer->request;
    if (transfer->attempt.size > transfer->most_received) {
        transfer->most_received = transfer->attempt.size;
        transfer->tries = 0;
    }
    bool adds = str_eq(request->method, "POST") || str_eq(request->method, "PATCH");
    if (++transfer->tries == HTTP_MAX_TRIES || (adds && !request->repeatable))
        return false;
    double delay = FIRST_RETRY_DELAY_S * (1 << (transfer->tries - 1));
    const char *retry_after = map_get(&request->response, "retry-after");
    long seconds;
    if (retry_after && str_to_long(retry_after, &seconds) && seconds > 0)
        delay = (double)(seconds < LONGEST_RETRY_AFTER_S ? seconds : LONGEST_RETRY_AFTER_S);
    notice(transfer->http->notices, "%s: %s; %s", transfer->origin.shown, request->err.message,
           transfer->attempt.size ? "resuming" : "retrying");
    transfer->not_before = clock_seconds() + delay;
    /* The target of a redirect may be signed, and expire. */
    transfer->url = transfer->origin;
    transfer->redirects = 0;
    return true;
}

/* Returns whether there is to be another attempt. */
static bool attempt_judge(Transfer *transfer, CURLcode code)
{
    HttpRequest *request = transfer->request;
    Attempt *attempt = &transfer->attempt;
    const char *location = NULL;
    libcurl.easy_getinfo(attempt->easy, CURLINFO_RESPONSE_CODE, &request->status);
    libcurl.easy_getinfo(attempt->easy, CURLINFO_REDIRECT_URL, &location);
    request->text = (Str){buf_text(&attempt->text), attempt->text.len};
    transfer->answered |= request->status != 0;
    if (request->err.kind)
        return false;
    if (code == CURLE_OK && request->fd && is_success(request->status) && !attempt->body_began)
        begin_file_body(transfer);

    if (attempt->bad_range || (request->status == 416 && attempt->size)) {
        err_record(&request->err, ERR_FAILED, (Loc){0}, "the server cannot resume the download");
        return restart_file(transfer) && schedule_retry(transfer);
    }
    if (code != CURLE_OK)
        return explain_break(transfer, code) && schedule_retry(transfer);
    if (location)
        return follow(transfer, location);
    return !is_success(request->status) && explain_status(request) && schedule_retry(transfer);
}

static void collect_finished(Http *http)
{
    int left;
    for (const CURLMsg *message; (message = libcurl.multi_info_read(http->multi, &left));) {
        for (Transfer *transfer = http->transfers; transfer; transfer = transfer->next) {
            if (message->msg == CURLMSG_DONE && transfer->attempt.easy == message->easy_handle) {
                transfer->over = !attempt_judge(transfer, message->data.result);
                attempt_release(transfer);
                break;
            }
        }
    }
}

static void run_once(Http *http)
{
    int running = 0, ready = 0;
    CURLMcode code = libcurl.multi_wait(http->multi, NULL, 0, POLL_MS, &ready);
    if (code == CURLM_OK)
        code = libcurl.multi_perform(http->multi, &running);
    /* With no socket to watch, as before a retry, libcurl does not wait. */
    if (!ready)
        poll(NULL, 0, 1);
    collect_finished(http);
    if (code == CURLM_OK)
        return;
    for (Transfer *transfer = http->transfers; transfer; transfer = transfer->next)
        if (!transfer->over)
            transfer->over = !err_fail(&transfer->request->err, "%s", libcurl.multi_strerror(code));
}

HttpRequest *http_next(Http *http)
{
    while (http->transfers) {
        for (Transfer **link = &http->transfers; *link; link = &(*link)->next) {
            Transfer *transfer = *link;
            if (!transfer->over && !transfer->attempt.easy &&
                clock_seconds() >= transfer->not_before)
                transfer->over = !attempt_send(transfer);
            if (transfer->over) {
                attempt_release(transfer);
                *link = transfer->next;
                return transfer->request;
            }
        }
        run_once(http);
    }
    return NULL;
}

void http_start(Http *http, HttpRequest *request)
{
    Transfer *transfer = arena_make(http->arena, Transfer);
    *transfer = (Transfer){.next = http->transfers, .http = http, .request = request};
    http->transfers = transfer;
    request->status = 0;
    request->resumed = false;
    request->err = err_new(http->arena);
    bool ok =
        url_parse(http->arena, request->url, &transfer->origin, &request->err) &&
        (url_is_downloadable(&transfer->origin) || err_usage(&request->err, "not an HTTP URL"));
    transfer->url = transfer->origin;
    transfer->over = !ok;
}

bool http_open(Arena *arena, const Config *config, const Notices *notices, Http **out, Err *err)
{
    if (!libcurl_load(err))
        return false;
    CURLM *multi = libcurl.multi_init();
    if (!multi)
        return err_fail(err, "cannot start libcurl");
    *out = arena_make(arena, Http);
    **out = (Http){.arena = arena, .config = config, .notices = notices, .multi = multi};
    return true;
}

void http_close(Http *http)
{
    if (!http)
        return;
    for (Transfer *transfer = http->transfers; transfer; transfer = transfer->next)
        attempt_release(transfer);
    libcurl.multi_cleanup(http->multi);
}
