# The schema.org properties that pages declare most. A key has the kind of value, then the paths to it from the thing that
# has it and the meta tags that say the same, the surest first. Its value has what people call it in English and, after
# ";", in other languages. A column's name may also combine the words of one property's names.
date datePublished datePosted uploadDate article:published_time citation_publication_date dateCreated date.created:
  date published, publication date, first published, originally published, published online, went online, went live,
  came out, appeared, posted on, date posted, date; veröffentlicht, erschienen, Erscheinungsdatum, Datum, Tag der
  Veröffentlichung, zuerst erschienen, publié le, date de publication, première parution, paru le, jour de mise en
  ligne, fecha, publicado el, día de publicación, primera vez, data, data di pubblicazione, pubblicato il, giorno di
  uscita, dia da publicação, gepubliceerd op, voor het eerst verschenen, publicatiedatum, opublikowano, data
  publikacji, publisert, publicerad, julkaistu, yayın tarihi, yayımlanma, дата, дата публикации, опубликовано,
  впервые опубликована, день выхода, 发布日期, 发布时间, 发表时间, 发表日期, 首发日期, 首次发布日, 最初刊发, 刊登日期, 發布日期, 首次發表, 刊登時間, 公開日, 掲載日,
  配信日, 投稿日, 初出, 최초 게시, 발행 날짜, 입력 날짜, 발행일, 게시일, 게재일, 입력일, 보도일, 작성일, تاريخ النشر
date dateModified article:modified_time og:updated_time:
  date modified, last updated, last revised, last edited; zuletzt aktualisiert, geändert, dernière mise à jour,
  modifié, última actualización, actualizado, aggiornato, atualizado, bijgewerkt, обновлено, 更新日期, 更新日, 수정일
date startDate: start date, event date
date endDate: end date
date validThrough: valid through, closing date, application deadline, expires
date foundingDate: founding date, founded
date birthDate: birth date, born
date releaseDate: release date, launched
text author author>name citation_author:
  author, writer, written by, byline, reporter, journalist, creator, created by, credit; Autor, Verfasser,
  geschrieben von, verfasst von, auteur, écrit par, signé par, escrito por, firmado por, firma, periodista, scritto
  da, geschreven door, forfatter, yazar, автор, 作者, 记者, 撰稿人, 署名, 著者, 筆者, 저자, 기자
text publisher publisher>name og:site_name:
  publisher, published by, outlet, publication; Herausgeber, uitgever, 出版者
text headline: headline; Schlagzeile, titular, заголовок, 标题, 見出し
text articleSection article:section: section; Ressort, rubrique, sección, рубрика, 栏目
text director director>name: director, directed by; Regie, réalisateur, regista, режиссёр, 导演, 監督
text brand brand>name product:brand:
  brand, brand name, make; Marke, marque, marca, merk, marka, značka, märke, бренд, 品牌, ブランド, 브랜드
text manufacturer manufacturer>name brand brand>name:
  manufacturer, made by, maker; Hersteller, fabricant, produttore, producent, výrobca, производитель, 制造商, メーカー
text sku productID product:retailer_item_id:
  SKU, item number, article number, product code, product number, stock code; Artikelnummer, Bestellnummer, code
  produit, código de producto, codice articolo, kod produktu, артикул, 商品编号, 品番
text mpn: MPN, manufacturer part number
text gtin13 gtin gtin12: GTIN, EAN, UPC, barcode
text isbn: ISBN
text color: color, colour; Farbe, couleur, colore, kleur, цвет, 颜色
text offers>availability product:availability: availability, stock status; Verfügbarkeit, disponibilité
text offers>priceCurrency product:price:currency og:price:currency:
  currency; Währung, devise, moneda, valuta, moeda, 货币
? number offers>price offers>priceSpecification>price offers>offers>price product:sale_price:amount
  product:price:amount og:price:amount
: price, current price, price now, price today, sale price, selling price, sells for, asking price, shop price,
  listed price, shelf price, price tag, price in local currency, cost, how much money; Preis, aktueller Preis,
  Verkaufspreis, kostet, prix, prix de vente, prix actuel, prix affiché, prix demandé, precio, precio de venta,
  prezzo, prezzo di vendita, preço, prijs, pris, cena, preț, hinta, fiyat, цена, стоимость, 价格, 售价, 価格, 가격
number offers>highPrice: highest price
number aggregateRating>ratingValue:
  rating, average rating, star rating, stars; Bewertung, note moyenne, valoración, avaliação, рейтинг, 评分, 評価
number aggregateRating>ratingCount: rating count, number of ratings, votes
number aggregateRating>reviewCount: review count, number of reviews
number numberOfEmployees numberOfEmployees>value: number of employees, staff
number recipeYield recipeYield>value:
  servings, serves, feeds, yield, portions, number of people, people served, people fed, diners, helpings, makes,
  serves how many; Portionen, Anzahl Personen, für Personen, ergibt, parts, personnes, nombre de personnes, pour
  personnes, convives, couverts, raciones, porciones, número de personas, para personas, comensales, porzioni, dosi
  per persone, porções, rendimento, pessoas, porties, aantal personen, voor personen, porsjoner, porcje, annosta,
  kişilik, порций, 份量, 人分, 인분
number nutrition>calories:
  calories, energy, calories per serving, energy per portion, kcal; Kalorien, Kalorien pro Portion, calorías por
  ración, калории, 热量, カロリー
number nutrition>fatContent: fat, total fat; Fett, lipides, grasas, grassi
number nutrition>saturatedFatContent: saturated fat, saturates; gesättigte Fettsäuren
number nutrition>carbohydrateContent: carbohydrates, carbs, total carbohydrates, total carbs; Kohlenhydrate, glucides
number nutrition>proteinContent: protein; Eiweiß, protéines, proteínas
number nutrition>sugarContent: sugars; Zucker, sucres, azúcares, zuccheri
number nutrition>fiberContent: fibre, fiber, dietary fibre, dietary fiber; Ballaststoffe
number nutrition>sodiumContent: sodium; Natrium, sodio
number nutrition>cholesterolContent: cholesterol; Cholesterin
duration prepTime:
  prep time, preparation time, preparing, hands-on time; Vorbereitungszeit, Arbeitszeit, temps de préparation,
  tiempo de preparación, tempo di preparazione, voorbereidingstijd, 准备时间
duration cookTime:
  cook time, cooking time, baking time; Kochzeit, Backzeit, Garzeit, temps de cuisson, tiempo de cocción, tempo di
  cottura, tempo de cozimento, kooktijd, 烹饪时间
duration totalTime duration:
  total time, time, duration, total duration, overall time, time in all, time needed, time taken, ready in, start to
  finish, altogether; Gesamtzeit, Zeit, Dauer, insgesamt, Zeitaufwand, temps total, durée, en tout, tiempo, tiempo
  total, tiempo necesario, duración, duração, tempo, tempo totale, durata, in tutto, totale tijd, totale bereidingstijd,
  totaal, duur, tid, czas, общее время, 总时间, 所要時間
text recipeCuisine: cuisine; Küche, cocina, cucina, кухня, 菜系
text recipeCategory: course, type of dish
text hiringOrganization hiringOrganization>name:
  employer, hiring company, company; Arbeitgeber, employeur, werkgever, 雇主
text address>addressLocality jobLocation>address>addressLocality location>address>addressLocality:
  city, town; Stadt, ville, ciudad, città, cidade, город, 城市
text location>name: venue; Veranstaltungsort, lieu
text address>streetAddress: street address, street
text address>postalCode: postal code, postcode, ZIP code; Postleitzahl, code postal, código postal, 邮编
text telephone: telephone, phone, phone number; Telefon, téléphone, телефон, 电话, 電話番号
